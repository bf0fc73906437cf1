"""A store's derived indexes, and the searches over them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection

from openbook.errors import StoreError
from openbook.records import Scope, Vectors
from openbook.stores.derived.follower import DAMAGE, Follower, ReadTruth
from openbook.stores.derived.keywords import KeywordIndex
from openbook.stores.derived.vectors import VectorIndex
from openbook.stores.sql.log import Visible, visible
from openbook.stores.sql.snapshot import SqlSnapshot

_TRIES = 20


class SqlSearcher(SqlSnapshot):
    def __init__(self, connection: Connection, keywords: KeywordIndex, vectors: VectorIndex) -> None:
        super().__init__(connection)
        self._keywords, self._vectors = keywords, vectors
        self._visible: dict[Scope, Visible] = {}

    def search_keywords(self, query: str, scope: Scope, limit: int) -> dict[int, float]:
        with _damage_told():
            return self._keywords.search(query, self._resolve(scope), limit)

    def search_names(self, name: str, scope: Scope, limit: int) -> dict[int, float]:
        with _damage_told():
            return self._keywords.search_names(name, self._resolve(scope), limit)

    def rarities(self, stems: Sequence[str]) -> dict[str, float]:
        with _damage_told():
            return self._keywords.rarities(stems)

    def search_vectors(self, query: Vectors, scope: Scope, limit: int) -> dict[int, float]:
        with _damage_told():
            return self._vectors.search(query, self._resolve(scope), limit, self)

    def _resolve(self, scope: Scope) -> Visible:
        if scope not in self._visible:
            self._visible[scope] = visible(self, scope)
        return self._visible[scope]


class Indexes:
    def __init__(self, root: Path, read: ReadTruth, lock_timeout: float) -> None:
        self._root, self._read, self._lock_timeout = root, read, lock_timeout
        self._followers: dict[int, tuple[Follower[KeywordIndex], Follower[VectorIndex]]] = {}

    @contextmanager
    def search(self) -> Iterator[SqlSearcher]:
        """A snapshot with indexes that stand at the same commit, so that a document being replaced is never missed.

        If writers keep moving the head, the last try takes indexes that are just behind. That is safe, as every hit
        is checked against the snapshot.
        """
        caught_up: dict[int, tuple[KeywordIndex, VectorIndex]] = {}
        for tries_left in reversed(range(_TRIES)):
            with self._read() as truth:
                generation = truth.generation()
                if generation is None:
                    break
                keywords, vectors = self._pair(generation.id)
                found = keywords.at(truth), vectors.at(truth)
                if not tries_left:
                    found = caught_up.get(generation.id, found)
                if found[0] and found[1]:
                    yield SqlSearcher(truth.connection, found[0], found[1])
                    return
            with _damage_told():
                caught_up[generation.id] = keywords.catch_up(), vectors.catch_up()
        raise StoreError("The knowledge base is not ready to be searched. Run `openbook index`, and try again.")

    def catch_up(self) -> None:
        for generation in self._live_generations():
            for follower in self._pair(generation):
                with self._read() as truth:
                    is_behind = follower.at(truth) is None
                if is_behind:
                    with _damage_told():
                        follower.catch_up()

    def check(self, *, rebuild: bool) -> list[str]:
        followers = [follower for generation in self._live_generations() for follower in self._pair(generation)]
        return [repair for follower in followers if (repair := follower.check(rebuild=rebuild))]

    def close(self) -> None:
        self._followers.clear()

    def _live_generations(self) -> list[int]:
        """Also clears away the indexes of the others. The folders are listed first, so a new one is not mistaken."""
        on_disk = [folder for folder in self._root.glob("*") if folder.name.isdecimal()]
        with self._read() as truth:
            live = [generation.id for generation in (truth.generation(), truth.next_generation()) if generation]
        for folder in on_disk:
            if int(folder.name) not in live:
                shutil.rmtree(folder, ignore_errors=True)
        for generation in set(self._followers) - set(live):
            with suppress(KeyError):
                del self._followers[generation]
        return live

    def _pair(self, generation: int) -> tuple[Follower[KeywordIndex], Follower[VectorIndex]]:
        place = self._root, generation, self._read, self._lock_timeout
        return self._followers.setdefault(generation, (Follower(KeywordIndex, *place), Follower(VectorIndex, *place)))


@contextmanager
def _damage_told() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise StoreError(
            f"A search index cannot be used ({error}). No document is lost: make sure that the disk has room and "
            "can be written, then run `openbook check --rebuild`."
        ) from error
