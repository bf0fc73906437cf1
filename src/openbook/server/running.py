"""Binds the port, and serves until a signal says to finish."""

import logging
import os
import signal
import socket
from collections.abc import Callable

import uvicorn

from openbook.errors import InputError
from openbook.server.app import create_app
from openbook.server.replies import log
from openbook.server.service import Service


def bind(host: str, port: int) -> socket.socket:
    """Claim the port without listening yet, so that a taken one is reported before the models load."""
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")  # on Windows it would share the port
        bound.bind((host, port))
    except (OSError, OverflowError, TypeError) as error:
        bound.close()
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot serve on {host} port {port} ({reason}). Choose another --port or --host.") from error
    return bound


def url_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"http://[{host}]:{port}" if bound.family == socket.AF_INET6 else f"http://{host}:{port}"


def serve(service: Service, bound: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Listen, call `on_ready` with the URL, and serve until SIGTERM or SIGINT."""
    log.setLevel(logging.INFO)
    for logger_name in ("mcp", "python_multipart"):  # they quote what they cannot parse
        logging.getLogger(logger_name).setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=service.settings.shutdown_timeout,
    )
    server = uvicorn.Server(config)
    for stop in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has finished
        signal.signal(stop, server.handle_exit)
    bound.listen(config.backlog)
    on_ready(url_of(bound))
    server.run([bound])
