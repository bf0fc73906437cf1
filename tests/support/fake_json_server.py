"""The HTTP side of the fake vector databases: JSON on loopback, on a port that is kept across a stop."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class RefusedError(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise RefusedError(message, status)


class JsonServer:
    """A subclass has `answer(method, path, query, headers, body)`, and `error_body(message)` for its refusals."""

    def __init__(self):
        self.port, self.lock = 0, threading.Lock()
        self.failure = None  # a RefusedError to answer everything with
        self.answering = threading.Event()  # clear it, and requests hang
        self.answering.set()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._http.fake, self._http.connections, self.port = self, set(), self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._http.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.answering.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def _respond(self):
        fake, url = self.server.fake, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fake.answering.wait()
        try:
            if fake.failure:
                raise fake.failure
            with fake.lock:
                status, answer = 200, fake.answer(self.command, url.path, parse_qs(url.query), self.headers, body)
        except RefusedError as refusal:
            status, answer = refusal.status, fake.error_body(str(refusal))
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("Retry-After", "60")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = _respond  # noqa: N815

    def log_message(self, *_):
        pass
