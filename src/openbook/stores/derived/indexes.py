"""A store's derived indexes: which there are, and keeping them up to date with the database."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from openbook.errors import StoreError
from openbook.stores.derived.follower import Follower, ReadSnapshot
from openbook.stores.derived.keywords import KeywordIndex
from openbook.stores.derived.searcher import Nearest, SqlSearcher, translate_index_errors
from openbook.stores.derived.sifting import Sifted
from openbook.stores.derived.vectors import VectorIndex
from openbook.stores.sql.resolving import ResolvedScopes
from openbook.types import IndexStatus

_TRIES = 20


class ExternalVectorIndex(Nearest, Protocol):
    """A vector index that is not in the folder."""

    def catch_up(self) -> None: ...

    def check(self, *, rebuild: bool) -> list[str]: ...

    def status(self) -> IndexStatus | None: ...

    def close(self) -> None: ...


class Indexes:
    """The keyword and vector indexes of each live generation, in the folder that `root` gives.

    A lazy folder is filled by the first search, so that a machine which only writes keeps none.
    """

    def __init__(
        self,
        root: Callable[[], Path],
        read: ReadSnapshot,
        lock_timeout: float,
        external: ExternalVectorIndex | None,
        *,
        is_lazy: bool = False,
    ) -> None:
        self._root, self._read, self._lock_timeout = root, read, lock_timeout
        self._external, self._is_lazy = external, is_lazy
        self._followers: dict[Path, list[Follower[Any]]] = {}
        self._scopes = ResolvedScopes()

    @contextmanager
    def search(self) -> Iterator[SqlSearcher]:
        """Open a snapshot with indexes at the same commit, so that a document being replaced is never missed.

        If writers keep moving the head, the last try takes indexes that are just behind. That is safe, as every hit
        is checked against the snapshot.
        """
        caught_up: dict[int, list[Any]] = {}
        root = self._root()
        for tries_left in reversed(range(_TRIES)):
            with self._read() as snapshot:
                generation = snapshot.generation()
                if generation is None:
                    break
                followers = self._followers_of(root, generation.id)
                found: list[Any] = [follower.at(snapshot) for follower in followers]
                if not tries_left:
                    found = caught_up.get(generation.id, found)
                if all(found):
                    keywords = found[0]
                    vectors = Sifted(self._external) if self._external else found[1]
                    yield SqlSearcher(snapshot.connection, keywords, vectors, self._scopes)
                    return
            with translate_index_errors():
                self._live_followers()
                caught_up[generation.id] = [follower.catch_up() for follower in followers]
        raise StoreError("The knowledge base is not ready to be searched. Run `openbook index`, and try again.")

    def catch_up(self, *, for_search: bool = False) -> None:
        """Apply the log to each index that is behind. A lazy folder is left as it is, unless `for_search`."""
        if for_search or not self._is_lazy:
            for follower in self._live_followers():
                with self._read() as snapshot:
                    is_behind = follower.at(snapshot) is None
                if is_behind:
                    with translate_index_errors():
                        follower.catch_up()
        if self._external:
            self._external.catch_up()

    def check(self, *, rebuild: bool) -> list[str]:
        if self._is_lazy:
            self.catch_up(for_search=True)
        with translate_index_errors():
            repairs = [repair for follower in self._live_followers() if (repair := follower.check(rebuild=rebuild))]
        if self._external:
            repairs += self._external.check(rebuild=rebuild)
        return repairs

    def vector_index_status(self) -> IndexStatus | None:
        return self._external.status() if self._external else None

    def close(self) -> None:
        self._followers.clear()
        if self._external:
            self._external.close()

    def _live_followers(self) -> list[Follower[Any]]:
        """Return the live generations' followers, and delete other generations' indexes."""
        root = self._root()
        # Listed before the snapshot is taken, so that a new generation's folder is not taken for an old one.
        on_disk = [folder for folder in root.glob("*") if folder.name.isdecimal()]
        with self._read() as snapshot:
            live = {root / str(generation.id): generation.id for generation in snapshot.live_generations()}
        for folder in set(on_disk) - live.keys():
            shutil.rmtree(folder, ignore_errors=True)
        for folder in set(self._followers) - live.keys():
            self._followers.pop(folder, None)
        return [follower for generation in live.values() for follower in self._followers_of(root, generation)]

    def _followers_of(self, root: Path, generation: int) -> list[Follower[Any]]:
        """A generation's followers: of its keyword index, and then of its vector index unless that is external."""
        arguments = root, generation, self._read, self._lock_timeout
        followers: list[Follower[Any]] = [Follower(KeywordIndex, *arguments)]
        if not self._external:
            followers.append(Follower(VectorIndex, *arguments))
        return self._followers.setdefault(root / str(generation), followers)
