"""A knowledge base in a folder: a SQLite database, and beside it the derived indexes and the users' activity."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from openbook.errors import StoreError
from openbook.stores.derived.cache import IndexCache
from openbook.stores.derived.indexes import Indexes
from openbook.stores.embedded.activity import ActivityDatabase
from openbook.stores.embedded.connection import SqliteConnection
from openbook.stores.embedded.database import Database
from openbook.stores.locks import locked
from openbook.stores.services.follower import ServiceFollower
from openbook.stores.services.service import NamedService
from openbook.stores.sql.activity import SqlActivity
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction
from openbook.stores.store import SqlStore


class EmbeddedStore(SqlStore):
    folder: Path

    def __init__(self, folder: Path, *, lock_timeout: float, service: NamedService | None, cache: str | None) -> None:
        self.folder = folder.expanduser().resolve()
        self.location = str(self.folder)
        self._lock_timeout = lock_timeout
        self._database = Database(self.folder, lock_timeout)
        self._activity = ActivityDatabase(self.folder, lock_timeout)
        external = ServiceFollower(*service, self.read, self._transaction) if service else None
        self._cache = IndexCache(cache, self.read)
        self._indexes = Indexes(self._index_folder, self.read, lock_timeout, external)

    def exists(self) -> bool:
        return self._database.exists()

    @contextmanager
    def read(self) -> Iterator[SqlSnapshot]:
        with self._database.transaction(writes=False) as connection:
            yield SqlSnapshot(SqliteConnection(connection))

    @contextmanager
    def activity(self, *, writes: bool = False) -> Iterator[SqlActivity]:
        if not self.exists():  # a file made here now would stand in the way of a backup that is being restored
            raise StoreError(f"There is no knowledge base in {self.folder}. Run `openbook index PATH`.")
        if writes:
            self._database.require_writable()
        with self._activity.opened(writes=writes) as connection:
            yield SqlActivity(SqliteConnection(connection))

    def check(self, *, rebuild: bool) -> list[str]:
        with self.read() as snapshot:
            if (verdict := snapshot.value("PRAGMA quick_check(1)")) != "ok":
                raise StoreError(
                    f"The database in {self.folder} is damaged ({' '.join(verdict.split())}). "
                    "Restore a backup, or delete the folder and index again."
                )
        return super().check(rebuild=rebuild)

    def close(self) -> None:
        self._indexes.close()
        self._activity.close()
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[SqlTransaction]:
        self._database.require_writable()
        with ExitStack() as stack:
            with self._database.translate_errors():
                if not self.exists():
                    self.folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.folder / "write.lock", self._lock_timeout))
                if not self.exists():
                    self._database.create()
            with self._database.transaction(writes=True) as connection:
                yield SqlTransaction(SqliteConnection(connection))

    def _vacuum(self) -> None:
        with self._database.translate_errors(), locked(self.folder / "write.lock", self._lock_timeout):
            self._database.vacuum()
            if self._activity.exists():
                self._activity.vacuum()

    def _index_folder(self) -> Path:
        return self._cache.folder() if self._database.is_read_only else self.folder / "indexes"
