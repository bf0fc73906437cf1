"""Fetches items on threads and parses them in the worker processes, and gives the results in order."""

import pickle
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import IO, TypeVar

from openbook.connectors import Blob, Checkpoint, Connector, Item
from openbook.core.listing import DocumentItem
from openbook.core.protocols import FileParser
from openbook.core.records import OCR_COMES_LATER, OriginalRef
from openbook.errors import InputError, ReadError
from openbook.indexing.archives import Archives
from openbook.indexing.digests import bytes_digest, text_digest
from openbook.indexing.run import Run
from openbook.text.words import well_formed
from openbook.types import Document

T = TypeVar("T")
_ITEMS_AHEAD = 16
"""For each thread, so that one slow file does not leave the others idle."""
_ITEMS_AHEAD_WITH_BYTES = 2
_MOST_WAITING = 10_000
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Read:
    """What came of fetching and parsing an item."""

    item: Item
    result: Document | ReadError
    original: OriginalRef | None = None
    """None if no file was fetched."""
    data: bytes | None = None
    """The file, if originals are kept."""

    @property
    def awaits_ocr(self) -> bool:
        remarks = [self.result.reason] if isinstance(self.result, ReadError) else self.result.warnings
        return any(OCR_COMES_LATER in remark for remark in remarks)


class ItemReader:
    """Reads one connector's items, up to `fetches` at a time, or as many as the parser takes if that is more."""

    def __init__(
        self, connector: Connector, parser: FileParser, run: Run, *, fetches: int = 1, keeps_originals: bool = False
    ) -> None:
        self.keeps_originals = keeps_originals
        self.defers_ocr = False
        self.archives = Archives(connector, parser)
        self._parser, self._run, self._fetches = parser, run, fetches
        self._stack = ExitStack()
        self._submit: Callable[[Item], Future[Read]] | None = None
        self._most_ahead = 1
        self._spool: IO[bytes] | None = None
        self._spooled: dict[str, tuple[Item, int]] = {}
        self._versions: dict[str, str | None] = {}

    def defer_ocr(self, parser: FileParser) -> None:
        """Read with this parser, which leaves scans for later. Nothing may have been read yet."""
        self._parser, self.defers_ocr = parser, True

    def fingerprint(self, item: Item) -> str | None:
        """What changes when an item or its parser does. An empty one proves nothing. None if it has no parser."""
        if item.path not in self._versions:
            version = self._parser.version(item.path)
            self._versions[item.path] = version and sys.intern(version)  # a few serve all the files
        version = self._versions[item.path]
        if version is None:
            return None
        return f"{version} {well_formed(item.revision)}" if item.revision else ""

    def read(self, steps: Iterable[Item | T], total: int | None = None) -> Generator[Read | T | None, None, None]:
        """Yield each item as read, and each other step as it is. None comes in between while the next is slow.

        After a checkpoint no step is asked for until the checkpoint has been taken. If `steps` raises, what came
        before is still yielded.
        """
        done = 0
        for result in self._in_order(steps):
            is_read = isinstance(result, Read)
            done += is_read
            if is_read or result is None:
                is_handed_in = isinstance(result, Read) and isinstance(result.item, DocumentItem)
                yield result
                self._run.advance("Storing documents" if is_handed_in else "Reading files", done, total)
            else:
                self._run.raise_if_cancelled()
                yield result

    def read_ahead(self, items: Sequence[Item]) -> list[str]:
        """The digest of each item's text, or "" if it has none. The results wait on disk for `read`."""
        if self._spool is None:
            self._spool = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
        digests = []
        results: Generator[Read | None, None, None] = self.read(items, len(items))
        with closing(results):
            for read in filter(None, results):
                digests.append(text_digest(read.result.text) if isinstance(read.result, Document) else "")
                self._spooled[read.item.path] = read.item, self._spool.seek(0, 2)
                pickle.dump(read, self._spool)
        return digests

    def close(self) -> None:
        self._stack.close()

    def _in_order(self, steps: Iterable[Item | T]) -> Iterator[Read | T | None]:
        waiting: deque[Future[Read] | Read | T] = deque()
        ahead = 0

        def take(*, everything: bool) -> Iterator[Read | T | None]:
            nonlocal ahead
            while waiting:
                first = waiting[0]
                if not isinstance(first, Future):
                    waiting.popleft()
                    yield first
                elif first.done():
                    waiting.popleft()
                    ahead -= 1
                    yield first.result()
                elif not (everything or ahead >= self._most_ahead or len(waiting) >= _MOST_WAITING):
                    return
                elif not wait([first], _POLL_SECONDS).done:
                    yield None

        remaining = iter(steps)
        while True:
            try:
                step = next(remaining)
            except StopIteration:
                break
            except Exception:
                yield from take(everything=True)
                raise
            waiting.append(self._start(step) if isinstance(step, Item) else step)
            ahead += isinstance(waiting[-1], Future)
            yield from take(everything=isinstance(step, Checkpoint))
        yield from take(everything=True)

    def _start(self, item: Item) -> Future[Read] | Read:
        if isinstance(item, DocumentItem):
            return Read(item, item.document)
        spooled, offset = self._spooled.pop(item.path, (None, 0))
        if self._spool and spooled == item:
            self._spool.seek(offset)
            read: Read = pickle.load(self._spool)
            return read
        if self._submit is None:  # an unchanged source starts no thread, and connects to no cluster
            count = max(self._fetches, self._parser.width)
            self._most_ahead = count * (_ITEMS_AHEAD_WITH_BYTES if self.keeps_originals else _ITEMS_AHEAD)
            threads = ThreadPoolExecutor(count, thread_name_prefix="openbook-reader")
            parse = self._stack.enter_context(self._parser.started())
            self._stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            self._submit = lambda item: threads.submit(self._fetch_and_parse, item, parse)
        return self._submit(item)

    def _fetch_and_parse(self, item: Item, parse: Callable[[Blob], Document | ReadError]) -> Read:
        try:
            content = self.archives.fetch(item)
        except ReadError as error:
            return Read(item, error)
        if isinstance(content, Document) and isinstance(content.text, str):
            return Read(item, content)
        if not isinstance(content, Blob) or not isinstance(content.data, bytes) or not isinstance(content.name, str):
            raise InputError(
                f"The connector's `fetch` gave a {type(content).__name__} that cannot be read, for {item.path}. "
                "Return Blob(name, data) with bytes, or Document(id, text) with a string."
            )
        original = OriginalRef(well_formed(content.name), bytes_digest(content.data))
        return Read(item, parse(content), original, content.data if self.keeps_originals else None)
