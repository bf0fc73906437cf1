"""A knowledge base in PostgreSQL, with pgvector for dense search and a keyword index on each machine that searches."""

from collections.abc import Iterator
from contextlib import contextmanager

from openbook.stores.derived.cache import IndexCache
from openbook.stores.derived.indexes import Indexes
from openbook.stores.postgres.database import Database
from openbook.stores.postgres.embeddings import Embeddings, PostgresTransaction
from openbook.stores.services.follower import ServiceFollower
from openbook.stores.services.service import NamedService
from openbook.stores.sql.activity import SqlActivity
from openbook.stores.sql.copying import ACTIVITY_TABLES, TABLES
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.store import SqlStore


class PostgresStore(SqlStore):
    folder = None

    def __init__(self, url: str, *, lock_timeout: float, service: NamedService | None, cache: str | None) -> None:
        self._database = Database(url, lock_timeout)
        self.location = self._database.location
        access = self.read, self._transaction
        vectors = ServiceFollower(*service, *access) if service else Embeddings(*access)
        self._indexes = Indexes(IndexCache(cache, self.read).folder, self.read, lock_timeout, vectors, is_lazy=True)

    def exists(self) -> bool:
        return self._database.exists()

    @contextmanager
    def read(self) -> Iterator[SqlSnapshot]:
        with self._database.reading() as connection:
            yield SqlSnapshot(connection)

    @contextmanager
    def activity(self, *, writes: bool = False) -> Iterator[SqlActivity]:
        with self._database.unlocked() if writes else self._database.reading() as connection:
            yield SqlActivity(connection)

    def close(self) -> None:
        self._indexes.close()
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[PostgresTransaction]:
        with self._database.writing() as connection:
            tx = PostgresTransaction(connection)
            yield tx
            tx.follow_log()

    def _vacuum(self) -> None:
        self._database.vacuum([*TABLES, *ACTIVITY_TABLES, "changes", "embeddings"])
