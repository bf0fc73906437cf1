"""Compares what a connector lists with what is stored, and says what is to be fetched and written."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

from openbook.connectors import Checkpoint, Gone, Group, Item, Unreadable
from openbook.core.listing import DocumentItem, Listed, Skipped
from openbook.core.paths import id_part, is_under, lineage, name_of
from openbook.core.records import NOBODY, BriefEntry, Digest, Failure, Rule
from openbook.core.validation import checked_document
from openbook.errors import EmptyFileError, InputError, ReadError, UnsupportedFileError
from openbook.indexing.known import Known
from openbook.indexing.options import SyncOptions
from openbook.indexing.permissions import grant_over
from openbook.indexing.reading import ItemReader, Read
from openbook.indexing.removing import is_mass_removal, refuse_mass_removal
from openbook.indexing.run import Run
from openbook.indexing.writes import GroupGone, GroupNarrowed, Incoming, Mended, Relabel, Removal, Write
from openbook.types import Problem

Step: TypeAlias = Item | Write
"""An item is to be fetched."""
_BEFORE_OCR = "before OCR "
"""Starts the fingerprint of a file whose scans were left for later."""
_HELD_BACK = (
    "is held back, since folders were moved and it is unclear which rule is its own. Index {} with --allow or --public"
)


class Comparison:
    """One sync's decisions. `steps` makes those that need no content, and `writes` those that do.

    `why_left_out` gives a reason for a path that the user's patterns or table leave out.
    """

    def __init__(
        self,
        known: Known,
        rules: Mapping[str, Rule],
        why_left_out: Callable[[str], str | None],
        reader: ItemReader,
        run: Run,
        options: SyncOptions,
    ) -> None:
        self._known, self._source, self._rules, self._why_left_out = known, known.source, rules, why_left_out
        self._reader, self._options = reader, options
        self._run, self._report = run, run.report
        self._keeps_items = self._source.kind in ("remote", "connector")
        self._old_failures = dict(known.failures)
        """Those that this sync has yet to repeat or mend."""
        self._named: dict[str, Item | None] = {}
        self._unreadable: set[str] = set()
        self._groups: set[str] = set()
        self._new_texts: dict[str, str] = {}
        self._removed: set[str] = set()

    def steps(self, changes: Iterable[Listed]) -> Iterator[Step]:
        is_full = False
        for change in changes:
            yield from self._step(change)
            is_full = is_full or (isinstance(change, Checkpoint) and change.is_full_listing)
        if not is_full:
            # What a cursor has passed is looked at again, for a new rule or parser, or a failure to try again.
            items = {doc_id: known.item for doc_id, known in (self._known.entries | self._old_failures).items()}
            for doc_id, item in items.items():
                if item and doc_id not in self._named:
                    yield from self._step(item)

    def writes(self, results: Iterable[Read | Write | None]) -> Iterator[Write | None]:
        """A group's new members wait for the next checkpoint, as a document may have been taken from it meanwhile."""
        groups: dict[str, Group] = {}
        for result in results:
            if isinstance(result, Read):
                yield from self._take(result)
            elif isinstance(result, Group):
                groups[result.name] = result
                yield GroupNarrowed(result)
            elif isinstance(result, Checkpoint):
                if result.is_full_listing:
                    yield from self._prune()
                yield from groups.values()
                groups.clear()
                yield result
            else:
                yield result
        yield from groups.values()

    def _step(self, change: Listed) -> Iterator[Step]:
        if isinstance(change, DocumentItem):
            self._named[change.path] = None
            yield change
        elif isinstance(change, Item):
            yield from self._compare(self._id_of(change.path), change)
        elif isinstance(change, Gone):
            doc_id = self._id_of(change.path)
            self._named[doc_id] = None
            self._old_failures.pop(doc_id, None)
            yield from (Mended(doc_id), self._removal(doc_id))
        elif isinstance(change, Unreadable):
            self._unreadable.add(self._id_of(change.path))
            yield from self._leave_out(Failure(self._id_of(change.path), "failed", change.reason))
        elif isinstance(change, Skipped):
            yield from self._leave_out(Failure(self._id_of(change.path), "skipped", change.reason))
        elif isinstance(change, Group):
            self._groups.add(change.name)
            yield change
        elif isinstance(change, Checkpoint):
            yield change

    def _compare(self, doc_id: str, item: Item) -> Iterator[Step]:
        if self._named.get(doc_id) == item:
            return
        fingerprint, path = self._reader.fingerprint(item), self._source.path_of(doc_id)
        if fingerprint is None:
            if self._keeps_items and doc_id in self._known.entries:  # it was read by a parser that this process lacks
                yield Relabel(doc_id, item, has_other_text=True)
            yield from self._skip(doc_id, item, "is not a kind of file that Openbook reads")
            return
        # If it was named before, its entry may be about to change, and says nothing.
        is_repeated, entry = doc_id in self._named, self._known.entries.get(doc_id)
        is_current = not is_repeated and entry is not None and self._is_current(entry, fingerprint)
        self._named[doc_id] = item
        grant = grant_over(self._rules, path)
        is_held = grant is not None and grant.groups == [NOBODY] and item.allow is None
        reason = self._why_left_out(path)
        if grant and is_held:
            reason = reason or _HELD_BACK.format(self._source.id_of(grant.path))
        if reason:
            yield from self._skip(doc_id, item, reason)
            if entry or is_repeated:
                yield self._removal(doc_id)
            return
        is_relabelled = self._keeps_items and (is_repeated or (entry is not None and entry.item != item))
        if is_relabelled:  # before any fetch, which may fail or be slow
            yield Relabel(doc_id, item, has_other_text=not is_current)
        failure = self._old_failures.get(doc_id)
        if item.permissions_error is not None and grant is None:
            cause = item.permissions_error.rstrip(".")
            yield from self._skip(
                doc_id, item, f"has permissions that cannot be read ({cause}). Mend that, or give --allow"
            )
        elif is_current:
            self._report.unchanged.append(doc_id)
            yield from self._mend(doc_id)
        elif failure and self._was_read_in_vain(failure, fingerprint):
            yield from self._leave_out(replace(failure, item=item))
        else:
            yield item

    def _is_current(self, entry: BriefEntry, fingerprint: str) -> bool:
        lacks_original = self._reader.keeps_originals and entry.lacks_original
        return self._holds(entry.fingerprint, fingerprint) and not lacks_original

    def _was_read_in_vain(self, failure: Failure, fingerprint: str) -> bool:
        is_retried = failure.outcome == "failed" and self._options.retry_failed
        return self._holds(failure.fingerprint, fingerprint) and not is_retried

    def _holds(self, stored: str, fingerprint: str) -> bool:
        """Whether reading a file again would give what is stored."""
        is_deferred = self._reader.defers_ocr and stored == _BEFORE_OCR + fingerprint
        self._run.has_deferred_ocr |= is_deferred
        return bool(fingerprint) and (stored == fingerprint or is_deferred)

    def _take(self, read: Read) -> Iterator[Write]:
        item, result = read.item, read.result
        is_handed_in = isinstance(item, DocumentItem)
        doc_id = item.path if is_handed_in else self._id_of(item.path)
        fingerprint = "" if is_handed_in else self._reader.fingerprint(item) or ""
        if self._reader.defers_ocr and read.awaits_ocr:
            self._run.has_deferred_ocr, fingerprint = True, _BEFORE_OCR + fingerprint
        if not is_handed_in and not isinstance(result, ReadError):
            try:
                result = checked_document(replace(result, id=doc_id))
            except InputError as error:
                result = ReadError(f"was read, but cannot be stored. {error}")
        if isinstance(result, ReadError):
            # A download that failed may work the next time, though nothing has changed.
            is_settled = read.original is not None or self._source.is_local or self._reader.archives.is_settled(item)
            yield from self._fail(doc_id, item, result, fingerprint if is_settled else "")
            return
        incoming = Incoming(result, fingerprint, item if self._keeps_items else None, read.original, read.data)
        self._new_texts[doc_id] = Digest.from_stored(incoming.digest).text
        yield from self._mend(doc_id)
        yield incoming

    def _fail(self, doc_id: str, item: Item, error: ReadError, fingerprint: str) -> Iterator[Write]:
        """Only a file that was emptied loses its text. One that has become unreadable keeps its last good version."""
        is_indexed, is_empty = doc_id in self._known.entries, isinstance(error, EmptyFileError)
        is_deferred = fingerprint.startswith(_BEFORE_OCR)
        is_skipped = is_empty or is_deferred or (isinstance(error, UnsupportedFileError) and not is_indexed)
        outcome: Literal["failed", "skipped"] = "skipped" if is_skipped else "failed"
        yield from self._leave_out(Failure(doc_id, outcome, error.reason, fingerprint, item))
        if is_empty and is_indexed:
            yield self._removal(doc_id)

    def _prune(self) -> Iterator[Write]:
        """Remove what a full listing did not name, unless it could not be looked at."""
        known, inside = self._known, self._source.id_of(self._known.inside) if self._known.inside else ""
        gone = [
            entry
            for doc_id, entry in known.entries.items()
            if doc_id not in self._named and is_under(doc_id, inside) and self._unreadable.isdisjoint(lineage(doc_id))
        ]
        if is_mass_removal(len(gone), known.documents):
            refuse_mass_removal(known, len(self._not_moved(gone)), self._options)
        yield from (self._removal(entry.id) for entry in gone)
        for doc_id in [doc_id for doc_id in self._old_failures if is_under(doc_id, inside)]:
            yield from self._mend(doc_id)
        yield from (GroupGone(name) for name in known.groups if name not in self._groups)

    def _not_moved(self, gone: list[BriefEntry]) -> list[BriefEntry]:
        """Those whose text no other document has now, and whose name no new one has. One stands for one."""
        left = {entry.id for entry in gone} | self._removed
        entries = self._known.entries
        staying = {doc_id: Digest.from_stored(entries[doc_id].digest).text for doc_id in entries.keys() - left}
        texts = Counter((staying | self._new_texts).values())
        names = Counter(name_of(doc_id) for doc_id in self._new_texts.keys() - entries.keys())
        not_moved = []
        for entry in gone:
            text, name = Digest.from_stored(entry.digest).text, name_of(entry.id)
            if texts[text] <= 0 and names[name] <= 0:
                not_moved.append(entry)
            texts[text] -= 1
            names[name] -= 1
        return not_moved

    def _skip(self, doc_id: str, item: Item, reason: str) -> Iterator[Write]:
        return self._leave_out(Failure(doc_id, "skipped", reason, item=item))

    def _leave_out(self, failure: Failure) -> Iterator[Write]:
        problems = self._report.failed if failure.outcome == "failed" else self._report.skipped
        problems.append(Problem(failure.id, failure.reason))
        if self._old_failures.pop(failure.id, None) != failure:
            yield failure

    def _mend(self, doc_id: str) -> Iterator[Write]:
        """Clear the failure of an id, and that of any folder above it which could not be listed before."""
        if not self._old_failures:
            return
        for step in lineage(doc_id):
            failure = self._old_failures.get(step)
            if failure and (step == doc_id or failure.item is None):
                del self._old_failures[step]
                yield Mended(step)

    def _removal(self, doc_id: str) -> Removal:
        self._removed.add(doc_id)
        return Removal(doc_id)

    def _id_of(self, path: str) -> str:
        return self._source.id_of(id_part(path))
