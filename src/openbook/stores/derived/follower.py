"""Keeps one derived index at the head of the change log, and replaces it when it is damaged."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

from openbook.stores.derived.keywords import KeywordIndex
from openbook.stores.derived.vectors import VectorIndex
from openbook.stores.locks import locked
from openbook.stores.sql.log import Log, Position
from openbook.stores.sql.snapshot import SqlSnapshot

Index = TypeVar("Index", KeywordIndex, VectorIndex)
ReadSnapshot: TypeAlias = Callable[[], AbstractContextManager[SqlSnapshot]]

INDEX_ERRORS = (OSError, ValueError, LookupError, TypeError)
"""What an index raises when its files are missing or damaged."""
_BATCH = 5000


class Follower(Generic[Index]):
    """Applies the change log to one index on disk.

    The index lives in a numbered folder. A rebuild takes the next number, as open files can't always be replaced.
    """

    def __init__(
        self, index_class: type[Index], root: Path, generation: int, read: ReadSnapshot, lock_timeout: float
    ) -> None:
        self._index_class: type[Index] = index_class
        self._parent = root / str(generation) / f"{index_class.target}-v{index_class.layout}"
        self._lock_path = root / f"{index_class.target}.lock"
        self._generation, self._read, self._lock_timeout = generation, read, lock_timeout
        self._index: Index | None = None

    def at(self, snapshot: SqlSnapshot) -> Index | None:
        """The index, if it stands exactly where this snapshot does."""
        head = self._log(snapshot).head()
        index = self._index
        if index is None or index.position != head:
            index = self._open()
        return index if index is not None and index.position == head else None

    def catch_up(self) -> Index:
        """Bring the index to the head of the log, a batch for each turn of its lock."""
        while True:
            with self._locked(), self._read() as snapshot:
                log, index = self._log(snapshot), self._open()
                if index is None or not log.holds(index.position):
                    index = self._create_empty()
                changes = log.after(index.position, _BATCH)
                if changes.position == index.position:
                    return index
                index.apply(changes, snapshot)
                if changes.position == log.head() and (index := self._open()):
                    return index

    def check(self, *, rebuild: bool) -> str | None:
        """Repair the index, and say what was wrong with it."""
        with self._locked(), self._read() as snapshot:
            log, index = self._log(snapshot), self._open()
            problem = None
            if index is None and log.head() != Position():
                problem = "was missing or unreadable"
            elif index is not None and not log.holds(index.position):
                problem = "belonged to another history"
        if not rebuild and not self._matches_database():
            problem = problem or "differed from the stored chunks"
            rebuild = True
        if rebuild:
            self.rebuild()
        return problem and f"The {self._index_class.target} index {problem}, and was rebuilt."

    def rebuild(self) -> None:
        with self._locked():
            self._create_empty()
        self.catch_up()

    def _matches_database(self) -> bool:
        with suppress(*INDEX_ERRORS):
            while True:
                self.catch_up()
                with self._read() as snapshot:
                    if index := self.at(snapshot):
                        return index.matches(self._log(snapshot), snapshot)
        return False

    def _log(self, snapshot: SqlSnapshot) -> Log:
        return Log(snapshot, self._generation, self._index_class.target)

    def _locked(self) -> AbstractContextManager[None]:
        return locked(self._lock_path, self._lock_timeout)

    def _folder_numbers(self) -> list[int]:
        return sorted(int(folder.name) for folder in self._parent.glob("*") if folder.name.isdecimal())

    def _open(self) -> Index | None:
        """Open the newest folder's index, or return None if it is missing or damaged."""
        try:
            self._index = index = self._index_class(self._parent / str(self._folder_numbers()[-1]))
        except INDEX_ERRORS:
            return None
        return index

    def _create_empty(self) -> Index:
        old = self._folder_numbers()
        folder = self._parent / str(max(old, default=0) + 1)
        folder.mkdir(parents=True)
        self._index_class.create(folder)
        for number in old:
            shutil.rmtree(self._parent / str(number), ignore_errors=True)
        return self._index_class(folder)
