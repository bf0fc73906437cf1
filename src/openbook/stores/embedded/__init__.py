"""A knowledge base in a folder: SQLite for the truth, and derived indexes beside it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from openbook.errors import StoreError
from openbook.stores.derived.indexes import Indexes, SqlSearcher
from openbook.stores.embedded.database import Database
from openbook.stores.locks import locked
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction


class EmbeddedStore:
    def __init__(self, folder: Path, *, lock_timeout: float) -> None:
        self.folder = folder.expanduser().resolve()
        self.location = str(self.folder)
        self._lock_timeout = lock_timeout
        self._database = Database(self.folder, lock_timeout)
        self._indexes = Indexes(self.folder / "indexes", self.read, lock_timeout)

    def exists(self) -> bool:
        return self._database.exists()

    @contextmanager
    def read(self) -> Iterator[SqlSnapshot]:
        with self._database.transaction("BEGIN") as connection:
            yield SqlSnapshot(connection)

    def search(self) -> AbstractContextManager[SqlSearcher]:
        return self._indexes.search()

    @contextmanager
    def write(self) -> Iterator[SqlTransaction]:
        with ExitStack() as stack:
            with self._database.faults_told():
                if not self.exists():
                    self.folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.folder / "write.lock", self._lock_timeout))
                if not self.exists():
                    self._database.create()
            yield SqlTransaction(stack.enter_context(self._database.transaction("BEGIN IMMEDIATE")))
        self._indexes.catch_up()

    def check(self, *, rebuild: bool) -> list[str]:
        with self.read() as truth:
            if (verdict := truth.value("PRAGMA quick_check(1)")) != "ok":
                raise StoreError(
                    f"The database in {self.folder} is damaged ({' '.join(verdict.split())}). "
                    "Restore a backup, or delete the folder and index again."
                )
        with self._database.faults_told():
            return self._indexes.check(rebuild=rebuild)

    def close(self) -> None:
        self._indexes.close()
        self._database.close()
