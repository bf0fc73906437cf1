"""One reading process, as its parent sees it. It starts on first use, and again after it dies."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

import cloudpickle

from openbook.connectors import Blob
from openbook.core.pages import PagePicture, PageRequest
from openbook.errors import ReadError
from openbook.formats.options import ReadOptions
from openbook.formats.workers.custom import CustomParsers
from openbook.types import Document

T = TypeVar("T")
# A fresh interpreter, which neither forks nor imports the user's main module.
_START = "import sys; sys.path[:] = sys.argv[1:]; from openbook.formats.workers.child import serve; serve()"
_START_TIMEOUT_S = 120
ALIVE, CANNOT_LOAD, _DIED = "alive", "cannot load", "died"


class Worker:
    def __init__(self, options: ReadOptions, custom: CustomParsers, timeout: float) -> None:
        self._options, self._custom, self._timeout = options, custom, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._lock, self._is_closed = threading.Lock(), False

    def parse(self, blob: Blob) -> Document | ReadError:
        return self._guarded(blob, Document, lambda: self._parse(blob))

    def draw(self, blob: Blob, request: PageRequest) -> PagePicture | ReadError:
        return self._guarded(blob, PagePicture, lambda: self._ask(blob, request))

    def close(self) -> None:
        self._is_closed = True
        self._stop()

    def _guarded(self, blob: Blob, expected: type[T], work: Callable[[], Any]) -> T | ReadError:
        """What the work gives, or the error for a process that hung or died, which is then ended."""
        try:
            reply = work()
        except Empty:
            self._stop()
            reason = f"took over {self._timeout:g} s to read, and was given up. Raise `read_timeout`."
            return ReadError(reason, name=blob.name)
        if isinstance(reply, (expected, ReadError)):
            return reply
        self._stop()
        return ReadError("crashed its parser, or ran it out of memory. Save or export it again.", name=blob.name)

    def _parse(self, blob: Blob) -> Any:
        extension = self._custom.extension_of(blob.name)
        try:
            functions = cloudpickle.dumps({extension: self._custom.functions[extension]} if extension else {})
        except Exception:  # it holds a lock or a connection, say
            return self._read_here(blob)
        reply = self._ask(blob, functions)
        return self._read_here(blob) if reply == CANNOT_LOAD else reply

    def _ask(self, blob: Blob, task: bytes | PageRequest) -> Any:
        """Send the process a blob, with the pickled parsers to read it by or the page to draw."""
        try:
            requests = self._started()
            pickle.dump((blob, self._options, task), requests)
            requests.flush()
        except (OSError, ValueError):
            return _DIED
        while (reply := self._replies.get(timeout=self._timeout)) == ALIVE:
            pass
        return reply

    def _read_here(self, blob: Blob) -> Any:
        """Runs a user's function that cannot be sent to a process on a thread, which is left behind if it hangs."""
        replies: SimpleQueue[Document | ReadError] = SimpleQueue()

        def read() -> None:
            try:
                replies.put(self._custom.parse(blob, self._options))
            except ReadError as error:
                replies.put(error)

        threading.Thread(target=read, daemon=True).start()
        return replies.get(timeout=self._timeout)

    def _started(self) -> IO[bytes]:
        with self._lock:
            if self._is_closed:
                raise ValueError("closed")
            is_new = self._process is None
            if is_new:
                command = [sys.executable, "-P", "-c", _START, *map(os.fspath, sys.path)]
                one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=one_thread
                )
                self._replies = SimpleQueue()
                threading.Thread(target=_listen, args=(self._process.stdout, self._replies), daemon=True).start()
            assert self._process is not None and self._process.stdin is not None
            requests = self._process.stdin
        if is_new and self._replies.get(timeout=_START_TIMEOUT_S) != ALIVE:  # starting is not the file's time
            raise OSError("it did not start")
        return requests

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            with suppress(OSError):
                process.stdin.close()
            process.wait()


def _listen(stream: IO[bytes], replies: SimpleQueue[Any]) -> None:
    with stream, suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(_DIED)
