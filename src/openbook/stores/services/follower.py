"""Keeps a vector database at the head of the change log, and carries on without it while it is down.

It takes no lock between machines. Steps can be repeated, so a race at worst leaves a chunk that the snapshot no longer
has, and sets the position back so that the next follower deletes it.
"""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from openbook.core.records import Generation, Vectors
from openbook.errors import OpenbookError, StoreError, VectorIndexError
from openbook.stores.derived.follower import ReadSnapshot
from openbook.stores.derived.vectors import with_margin
from openbook.stores.services.service import CollectionLimitError, VectorService
from openbook.stores.sql.log import Log, Position, stored_vectors
from openbook.stores.sql.snapshot import INDEX_POSITION_PREFIX, SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction
from openbook.stores.sql.visible import Visible
from openbook.text.urls import without_secrets
from openbook.types import IndexStatus

_BATCH = 2000
_REST_SECONDS = 3


class ServiceFollower:
    """A vector database as a store's external vector index."""

    def __init__(
        self,
        name: str,
        service: VectorService,
        read: ReadSnapshot,
        write: Callable[[], AbstractContextManager[SqlTransaction]],
    ) -> None:
        self._address = name
        self._name = without_secrets(name)
        self._service = service
        self._read, self._write = read, write
        self._lock = threading.Lock()
        self._failed_at = -float("inf")
        self._cleared_for: list[Generation] = []

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        generation = snapshot.generation()
        if generation is None or visible.is_empty:
            return []
        with self._translate_errors():
            if not self._is_at_head(generation, snapshot):
                self._live_generations()  # an old collection may be taking up the only place
                self._follow(generation)
            return self._service.nearest(self._collection(generation, snapshot), query, visible, with_margin(limit))

    def catch_up(self) -> None:
        """Apply the log after a write, and only warn of an outage, since the write has been committed.

        After a failure the service is left alone for a moment, so that few writes wait for it.
        """
        if time.monotonic() - self._failed_at < _REST_SECONDS:
            return
        try:
            with self._translate_errors():
                for generation in self._live_generations():
                    with self._postponed_if_full(generation):
                        self._follow(generation)
                        self._save_position(generation)
        except VectorIndexError as error:
            logging.getLogger("openbook").warning("%s", error)

    def check(self, *, rebuild: bool) -> list[str]:
        repairs = []
        with self._translate_errors():
            for generation in self._live_generations():
                with self._postponed_if_full(generation):
                    if problem := self._repair(generation, rebuild=rebuild):
                        repairs.append(f"The vector index {self._name} {problem}, and was rebuilt.")
        return repairs

    def status(self) -> IndexStatus | None:
        """Say how far behind the service is, by the saved position if it cannot be asked."""
        with self._read() as snapshot:
            if (generation := snapshot.generation()) is None or not generation.recipe.space.dimension:
                return None
            log = Log(snapshot, generation.id, "vectors")
            error = None
            try:
                with self._translate_errors():
                    position = self._service.position(self._collection(generation, snapshot)) or Position()
            except VectorIndexError as outage:
                saved = snapshot.state(self._state_name(generation))
                position = Position(*saved) if saved else Position()
                error = str(outage)
            return IndexStatus(self._name, log.count_after(position if log.holds(position) else Position()), error)

    def close(self) -> None:
        with suppress(Exception):
            self._service.close()

    def _repair(self, generation: Generation, *, rebuild: bool) -> str | None:
        """Bring a generation's collection in line with the database, and say what was wrong with it."""
        was_lost = self._follow(generation)
        is_wrong = not rebuild and not self._matches_database(generation)
        if rebuild or is_wrong:
            self._follow(generation, from_the_start=True)
        if is_wrong:
            return "differed from the stored chunks"
        return "was missing or of another history" if was_lost else None

    @contextmanager
    def _postponed_if_full(self, generation: Generation) -> Iterator[None]:
        """Let a generation that `reindex` is building go without a collection, until the switch frees the old one's."""
        try:
            yield
        except CollectionLimitError:
            with self._read() as snapshot:
                if generation == snapshot.generation():
                    raise

    def _is_at_head(self, generation: Generation, snapshot: SqlSnapshot) -> bool:
        position = self._service.position(self._collection(generation, snapshot))
        return position == Log(snapshot, generation.id, "vectors").head()

    def _follow(self, generation: Generation, *, from_the_start: bool = False) -> bool:
        """Apply the log to a generation's collection, and return whether what it should have held was lost."""
        with self._lock:
            with self._read() as snapshot:
                collection = self._collection(generation, snapshot)
            # Read before the snapshot is taken, so that a position which the log lacks is foreign, and not ahead.
            position = None if from_the_start else self._service.position(collection)
            with self._read() as snapshot:
                log = Log(snapshot, generation.id, "vectors")
                head = log.head()
                is_lost = position is None or not log.holds(position)
                if generation not in snapshot.live_generations() or position == head:
                    return False
                if position is None or is_lost:
                    self._service.drop(collection)
                    self._service.create(collection, generation.recipe.space.dimension)
                    position = Position()
                    self._service.set_position(collection, position)
                while position != head:
                    changes = log.after(position, _BATCH)
                    if chunks := [ref.chunk for ref in changes.added]:
                        self._service.put(collection, changes.added, stored_vectors(snapshot, chunks)[1])
                    if changes.dropped:
                        self._service.delete(collection, changes.dropped)
                    position = changes.position
                    self._service.set_position(collection, position)
        return is_lost and head != Position()

    def _save_position(self, generation: Generation) -> None:
        """Copy the service's position into the database, for `status` to use during an outage."""
        with self._read() as snapshot:
            position = self._service.position(self._collection(generation, snapshot)) or Position()
            is_saved = snapshot.state(self._state_name(generation)) == list(position)
        if not is_saved:
            with suppress(StoreError), self._write() as tx:
                tx.put_state(self._state_name(generation), position)

    def _matches_database(self, generation: Generation) -> bool:
        """Whether the collection holds exactly the stored chunks.

        A writer in between makes it look wrong, which costs a rebuild and no more.
        """
        with self._read() as snapshot:
            held = self._service.refs(self._collection(generation, snapshot))
            return Log(snapshot, generation.id, "vectors").matches(held)

    def _live_generations(self) -> list[Generation]:
        """Return the live generations that have vectors, and drop the collections of earlier ones."""
        with self._read() as snapshot:
            live, identity = snapshot.live_generations(), snapshot.identity()
        if live and live != self._cleared_for:
            self._drop_old_collections(identity, [generation.id for generation in live])
            self._cleared_for = live
        return [generation for generation in live if generation.recipe.space.dimension]

    def _drop_old_collections(self, identity: str, live_ids: list[int]) -> None:
        """Drop the collections of earlier generations. A later one has been started since `live_ids` were read."""
        for collection in self._service.collections():
            if own := re.fullmatch(rf"Openbook_{identity}_(\d+)", collection):
                generation_id = int(own[1])
                if generation_id < live_ids[-1] and generation_id not in live_ids:
                    self._service.drop(collection)

    @staticmethod
    def _collection(generation: Generation, snapshot: SqlSnapshot) -> str:
        return f"Openbook_{snapshot.identity()}_{generation.id}"

    def _state_name(self, generation: Generation) -> str:
        return f"{INDEX_POSITION_PREFIX}{self._name}:{generation.id}"

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn any client's exception into a `VectorIndexError` that holds no secret."""
        try:
            yield
        except OpenbookError:
            raise
        except Exception as error:  # each client has errors of its own
            self._failed_at = time.monotonic()
            cause = " ".join(without_secrets(str(error) or type(error).__name__, self._address).split())[:300]
            raise VectorIndexError(
                f"The vector index {self._name} cannot be used ({cause}). No document is lost: it catches up when "
                "it is back, and keyword search works meanwhile."
            ) from None
