"""The loop of a worker process: takes a blob from its parent, and sends back a document, a page or an error."""

import gc
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from openbook.connectors import Blob
from openbook.core.pages import PageRequest
from openbook.errors import ReadError
from openbook.formats import heartbeat
from openbook.formats.workers.custom import CustomParsers
from openbook.formats.workers.process import ALIVE, CANNOT_LOAD


def serve() -> None:
    gc.set_threshold(100_000)  # a PDF makes an object of each word, and collecting that often finds nothing
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    # The pipes move to descriptors of their own, out of reach of a parser that prints or starts a program.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (sys.stdin.fileno(), sys.stdout.fileno()):
        os.dup2(nowhere, descriptor)

    def send(reply: object) -> None:
        outgoing.write(pickle.dumps(reply))
        outgoing.flush()

    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    send(ALIVE)
    heartbeat.listener.set(lambda: send(ALIVE))
    while True:
        blob, options, task = requests.get()
        send(_drawn(blob, options, task) if isinstance(task, PageRequest) else _parsed(blob, options, task))


def _drawn(blob: Blob, options: Any, request: PageRequest) -> object:
    from openbook.formats.drawing import draw_page

    try:
        return draw_page(blob, request, options)
    except ReadError as error:
        return error


def _parsed(blob: Blob, options: Any, functions: bytes) -> object:
    try:
        parsers = CustomParsers(pickle.loads(functions))
    except Exception:  # the function's module cannot be imported here
        return CANNOT_LOAD
    try:
        return parsers.parse(blob, options)
    except ReadError as error:
        return error


def _listen(stream: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Ends the process once its parent has gone, even in the middle of a file."""
    with suppress(Exception):
        while True:
            requests.put(pickle.load(stream))
    os._exit(0)
