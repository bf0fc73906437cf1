"""What one indexing call and its caller tell each other: progress, a wish to stop, and the report."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event

from openbook.core.meter import metered
from openbook.core.protocols import Progress
from openbook.core.records import OCR_COMES_LATER
from openbook.errors import CancelledError
from openbook.types import Report


class Run:
    """The report of one call as it fills, and its progress."""

    def __init__(self, progress: Progress | None = None, cancel: Event | None = None) -> None:
        self.report = Report()
        self.has_deferred_ocr = False
        self._progress = progress
        self._cancel = cancel
        self._removed: dict[str, None] = {}

    def advance(self, task: str, done: int, total: int | None) -> None:
        """Report progress. This is also where a cancelled run stops, by raising CancelledError."""
        self.raise_if_cancelled()
        if self._progress:
            self._progress(task, done, total)

    def raise_if_cancelled(self) -> None:
        if self._cancel is not None and self._cancel.is_set():
            raise CancelledError("Indexing was cancelled. What was done is kept, and the same call goes on from there.")

    def note_removed(self, doc_ids: Iterable[str]) -> None:
        self._removed.update(dict.fromkeys(doc_ids))

    def note_stored(self, doc_id: str, *, is_new: bool) -> None:
        """List a document whose text was written. One that this run had removed counts as updated."""
        was_there = not is_new or doc_id in self._removed
        self._removed.pop(doc_id, None)
        (self.report.updated if was_there else self.report.added).append(doc_id)

    def take_back_remarks(self) -> None:
        """Before a second pass, which reads the scans, and lists what is left out once more."""
        report = self.report
        report.warnings = [warning for warning in report.warnings if OCR_COMES_LATER not in warning]
        report.failed, report.skipped = [], []

    def counts(self) -> tuple[int, int, int]:
        """How many documents it has added, updated and removed so far."""
        return len(self.report.added), len(self.report.updated), len(self.report.removed) + len(self._removed)

    @contextmanager
    def metered(self) -> Iterator[None]:
        """Add what paid models use inside the block to the report."""
        with metered() as charges:
            yield
        self.report.usage = sum(charges, self.report.usage)

    def finish(self) -> Report:
        """The report, with each id in one of its lists, once."""
        report = self.report
        report.removed += self._removed
        report.warnings = list(dict.fromkeys(report.warnings))
        listed: set[str] = set()
        for doc_ids in (report.removed, report.added, report.updated, report.unchanged):
            doc_ids[:] = [doc_id for doc_id in dict.fromkeys(doc_ids) if doc_id not in listed]
            listed.update(doc_ids)
        return report
