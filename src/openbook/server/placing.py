"""Chooses the id of an uploaded file, given the uploads of the same name that its sender can see."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from openbook.api.library import UPLOADS, is_upload, path_of
from openbook.core.paths import joined, path_from
from openbook.core.records import CatalogRow
from openbook.text.words import folded

IfExists: TypeAlias = Literal["ask", "replace", "keep_both"]
_PLACEHOLDER_STEM = "upload"
_MAX_NAME_CHARS = 255
_MAX_FOLDER_CHARS = 60


@dataclass(frozen=True)
class Place:
    """Where a file goes: its id, its path among the uploads, and the ids of further copies that it replaces."""

    doc_id: str
    path: str
    also_replaces: Sequence[str] = ()


class NameTakenError(Exception):
    """The sender asked to be told of uploads that have the file's name."""

    def __init__(self, existing: list[CatalogRow]) -> None:
        self.existing = existing


class Placer:
    """Places one request's files for an audience.

    `is_taken` says whether any document has an id, in view or not.
    """

    def __init__(self, in_view: list[CatalogRow], audience: Sequence[str], is_taken: Callable[[str], bool]) -> None:
        self._uploads = [row for row in in_view if is_upload(row)]
        self._audience, self._is_taken = audience, is_taken

    def place(self, path: str, if_exists: IfExists | None, is_own_copy: Callable[[CatalogRow], bool]) -> Place:
        """`is_own_copy` says whether an upload is this very file, from the same sender."""
        existing = self._named(path)
        if if_exists is None:
            # It is in its audience's folder, and replaces what is there. But a public copy would undo that audience.
            mistaken = [row.id for row in existing if self._audience and not row.allow and is_own_copy(row)]
            return Place(self._id_for(path), path, [doc_id for doc_id in mistaken if doc_id != self._id_for(path)])
        if not existing or if_exists == "keep_both":
            return self._free_place(path)
        if if_exists == "ask" and not all(map(is_own_copy, existing)):
            raise NameTakenError(existing)
        first, *others = (row.id for row in existing)
        return Place(first, path, others)

    def _named(self, path: str) -> list[CatalogRow]:
        return [row for row in self._uploads if folded(path_from(UPLOADS, path_of(row))) == folded(path)]

    def _free_place(self, path: str) -> Place:
        """The first of "a.pdf", "a (2).pdf" and so on that replaces nothing."""
        file = PurePosixPath(path)
        paths = (str(file.with_stem(f"{file.stem} ({number})")) if number > 1 else path for number in count(1))
        free = next(path for path in paths if not self._named(path) and not self._is_taken(self._id_for(path)))
        return Place(self._id_for(free), free)

    def _id_for(self, path: str) -> str:
        """Each audience has a folder of its own, so that two teams can both have a notes.pdf."""
        name = "+".join(self._audience)
        if len(name) > _MAX_FOLDER_CHARS or not all(re.fullmatch(r"[\w-]+", group) for group in self._audience):
            name = f"{zlib.crc32(ascii(list(self._audience)).encode()):08x}"
        return f"{joined(UPLOADS, name)}/{path}"


class NameLocks:
    """Lets one upload of a name at a time go from choosing its place to being stored, so that two never get one."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: set[str] = set()

    @contextmanager
    def held(self, paths: Sequence[str]) -> Iterator[None]:
        names = {folded(path) for path in paths}
        with self._changed:
            self._changed.wait_for(lambda: self._held.isdisjoint(names))
            self._held |= names
        try:
            yield
        finally:
            with self._changed:
                self._held -= names
                self._changed.notify_all()


def parts_of(sent: str) -> list[str]:
    """The folders and the name in a path as its sender wrote it, without what is unprintable or leads upwards."""
    printable = "".join(filter(str.isprintable, unicodedata.normalize("NFC", sent)))
    parts = (part[-_MAX_NAME_CHARS:].rstrip(". ").lstrip() for part in re.split(r"[/\\]", printable))
    return [part for part in parts if part]


def name_in(sent: str | None) -> str:
    """A file's own name, without any folders that came with it."""
    return "".join(parts_of(re.split(r"[/\\]", sent or "")[-1])) or _PLACEHOLDER_STEM
