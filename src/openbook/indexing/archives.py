"""Lists an archive's members in its place, so that the sync engine treats it as a folder of files.

A member has its archive's permissions. Its revision holds the archive's, and how many members that has. So the stored
members show whether an archive is unchanged and was read to its end, and then it is not fetched.
"""

import re
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from openbook.connectors import Blob, Checkpoint, Connector, Gone, Item
from openbook.core.listing import Listed
from openbook.core.paths import id_part, joined
from openbook.core.protocols import Archive, FileParser
from openbook.core.records import Entry
from openbook.errors import EmptyFileError, ReadError, SourceError
from openbook.indexing.known import Known
from openbook.types import Document

_REVISION = re.compile(r"(?:^| )member:(\d+):(\d+):(\w*):(.*)", re.DOTALL)
_MOST_OPEN = 2
_KEPT = "lies in an archive that could not be read, so its last version is kept."


class _Place(NamedTuple):
    """What a member's revision says."""

    depth: int
    """How many parts its path inside the archive has."""
    members: int
    """How many the archive has, or 0 if it could not be opened."""
    salt: str
    """Random, if the archive has no revision, so that the member's proves nothing either."""
    revision: str

    @classmethod
    def of(cls, revision_or_fingerprint: str) -> "_Place | None":
        found = _REVISION.search(revision_or_fingerprint) if "member:" in revision_or_fingerprint else None
        return cls(int(found[1]), int(found[2]), found[3], found[4]) if found else None

    def __str__(self) -> str:
        return f"member:{self.depth}:{self.members}:{self.salt}:{self.revision}"

    def split(self, path: str) -> tuple[str, str]:
        """The path or id of the archive, and the path inside it."""
        parts = path.split("/")
        return "/".join(parts[: -self.depth]), "/".join(parts[-self.depth :])


class Archives:
    """Fetches what a connector lists, and the members of its archives. It may be called on several threads."""

    def __init__(self, connector: Connector, parser: FileParser) -> None:
        self.has_listed_members = False
        self._connector, self._parser = connector, parser
        self._lock = threading.Lock()
        self._open: dict[tuple[str, str], Archive] = {}
        self._errors: dict[str, ReadError | SourceError] = {}
        """Why each archive could not be opened. It is then never read as one document, which its rules might miss."""
        self._settled: set[str] = set()

    def fetch(self, item: Item) -> Blob | Document:
        place = _Place.of(item.revision)
        path, inside = place.split(item.path) if place else (item.path, "")
        if error := self._errors.get(path):
            # The archive comes after its members, and stops the sync only once all have their new permissions.
            raise ReadError(_KEPT) if place else error
        if place is None:
            return self._connector.fetch(item)
        archive = self._opened(replace(item, path=path, revision=place.revision))
        try:
            return archive.read(inside)
        except ReadError:
            self._settled.add(item.path)
            raise

    def is_settled(self, item: Item) -> bool:
        """Whether an archive or a member failed for what it holds, and so would again."""
        return item.path in self._settled

    def fetch_stored(self, entry: Entry, item: Item) -> Blob | Document:
        """Fetches a stored document's file again. A folder's items are not stored, and have no revision."""
        place = _Place.of(entry.fingerprint)
        return self.fetch(replace(item, revision=str(place)) if place else item)

    def expanded(
        self, changes: Iterable[Listed], known: Known, why_unopened: Callable[[Item], str | None]
    ) -> Iterator[Listed]:
        """The changes, with members in place of each archive. `why_unopened` says why one need not be fetched."""
        stored = _stored_members(known)
        named, is_full = set(), False
        for change in changes:
            if isinstance(change, Item | Gone) and self._parser.is_archive(change.path):
                doc_id = known.source.id_of(id_part(change.path))
                named.add(doc_id)
                if isinstance(change, Gone):
                    yield from (Gone(joined(change.path, inside)) for inside in (*stored.pop(doc_id, ()), ""))
                    continue
                yield from self._members(change, stored[doc_id], why_unopened(change), doc_id in known.failures)
            else:
                is_full = is_full or (isinstance(change, Checkpoint) and change.is_full_listing)
                yield change
        for doc_id, failure in () if is_full else known.failures.items():  # one that a cursor has passed
            item = failure.item
            if item and doc_id not in named and self._parser.is_archive(item.path) and not _Place.of(item.revision):
                yield from self._members(item, stored[doc_id], why_unopened(item), has_failed=True)

    def _members(
        self, item: Item, stored: dict[str, _Place], reason: str | None, has_failed: bool
    ) -> Iterator[Item | Gone]:
        """Lists one archive, and brings `stored` up to date. One that cannot be opened keeps the members it had."""
        salt = "" if item.revision else secrets.token_hex(4)
        self._errors.pop(item.path, None)
        paths = list(stored)
        if reason:
            self._errors[item.path] = ReadError(reason)
        elif not stored or any(place[1:] != (len(stored), salt, item.revision) for place in stored.values()):
            try:
                paths = self._opened(item).paths
            except (ReadError, SourceError) as error:  # raised when the item is fetched, after its permissions count
                self._errors[item.path] = error
                paths = [] if isinstance(error, EmptyFileError) else paths
        is_open = item.path not in self._errors
        for inside in stored.keys() - set(paths):
            del stored[inside]
            yield Gone(joined(item.path, inside))
        if is_open and has_failed:
            yield Gone(item.path)
        self.has_listed_members |= bool(paths)
        for inside in paths:
            stored[inside] = _Place(inside.count("/") + 1, len(paths) * is_open, salt, item.revision)
            yield replace(item, path=joined(item.path, inside), revision=str(stored[inside]))
        if not is_open:
            yield item

    def _opened(self, item: Item) -> Archive:
        key = item.path, item.revision
        with self._lock:
            if key not in self._open:
                blob = self._connector.fetch(item)
                if not isinstance(blob, Blob):
                    raise ReadError("is named as an archive, but its connector gave no bytes. Return a Blob for it.")
                while len(self._open) >= _MOST_OPEN:
                    del self._open[next(iter(self._open))]
                try:
                    self._open[key] = self._parser.open_archive(blob)
                except ReadError:
                    self._settled.add(item.path)
                    raise
            return self._open[key]


def _stored_members(known: Known) -> dict[str, dict[str, _Place]]:
    """The members that were indexed or left out, by their archive's id and their path in it."""
    revisions = {doc_id: entry.fingerprint for doc_id, entry in known.entries.items()}
    revisions |= {doc_id: failure.item.revision for doc_id, failure in known.failures.items() if failure.item}
    members: dict[str, dict[str, _Place]] = defaultdict(dict)
    for doc_id, revision in revisions.items():
        if place := _Place.of(revision):
            archive_id, inside = place.split(doc_id)
            members[archive_id][inside] = place
    return members
