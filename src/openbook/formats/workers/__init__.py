"""Reads files in other processes, so that a parser which crashes or hangs costs that file alone."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from queue import LifoQueue

from openbook import formats
from openbook.connectors import Blob
from openbook.core.protocols import Archive
from openbook.errors import ReadError
from openbook.formats.options import ReadOptions
from openbook.formats.workers.custom import CustomParser, CustomParsers
from openbook.formats.workers.process import Worker
from openbook.types import Document


class ParserPool:
    """Reads files in up to `workers` processes, and gives up on one after `timeout` seconds with no progress."""

    def __init__(
        self, options: ReadOptions, custom: Mapping[str, CustomParser], *, workers: int, timeout: float
    ) -> None:
        self._options, self._custom = options, CustomParsers(custom)
        self.width, self._timeout = workers, timeout

    def version(self, name: str) -> str | None:
        """The version of the parser for this file, or None if it is not worth opening."""
        return self._custom.version(name) or formats.version(name, self._options)

    def load(self, path: str) -> Blob:
        return formats.load(path, self._options, is_any_type=self._custom.extension_of(path) is not None)

    def is_archive(self, name: str) -> bool:
        return name[-4:].lower() == ".zip" and self._custom.extension_of(name) is None

    def open_archive(self, blob: Blob) -> Archive:
        from openbook.formats.archives.zip import ZipArchive  # as with the parsers, on first use

        return ZipArchive(blob.data, self._options)

    def read_here(self, path: str) -> Document:
        """Read one file in this process, with no time limit."""
        return self._custom.parse(self.load(path), self._options)

    def new_worker(self) -> Worker:
        """A process of its own, for the caller to close."""
        return Worker(self._options, self._custom, self._timeout)

    @contextmanager
    def started(self) -> Iterator[Callable[[Blob], Document | ReadError]]:
        idle: LifoQueue[Worker] = LifoQueue()  # a process starts on first use, so the last one used goes first

        def parse(blob: Blob) -> Document | ReadError:
            worker = idle.get()
            try:
                return worker.parse(blob)
            finally:
                idle.put(worker)

        with ExitStack() as stack:
            for _ in range(self.width):
                worker = self.new_worker()
                stack.callback(worker.close)
                idle.put(worker)
            yield parse
