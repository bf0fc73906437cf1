"""What a knowledge base does the same way whichever database holds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from openbook.core.protocols import Progress, Store
from openbook.stores.derived.indexes import Indexes
from openbook.stores.derived.searcher import SqlSearcher
from openbook.stores.sql.activity import SqlActivity
from openbook.stores.sql.copying import ACTIVITY_TABLES, copy_documents, copy_tables, refuse_if_filled
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction
from openbook.stores.sql.trimming import TRIMMED
from openbook.types import IndexStatus


class SqlStore(ABC):
    """A `Store` over the shared tables, with derived indexes that follow each write."""

    location: str
    folder: Path | None
    _indexes: Indexes

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def read(self) -> AbstractContextManager[SqlSnapshot]: ...

    @abstractmethod
    def activity(self, *, writes: bool = False) -> AbstractContextManager[SqlActivity]: ...

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[SqlTransaction]:
        """Open a transaction under the write lock. The first one creates the tables."""

    @abstractmethod
    def _vacuum(self) -> None:
        """Write the database anew, without what has been deleted."""

    def search(self) -> AbstractContextManager[SqlSearcher]:
        return self._indexes.search()

    @contextmanager
    def write(self) -> Iterator[SqlTransaction]:
        with self._transaction() as tx:
            yield tx
        self._indexes.catch_up()

    def tidy(self) -> None:
        has_more = True
        while has_more:
            with self.write() as tx:
                has_more = tx.tidy()

    def check(self, *, rebuild: bool) -> list[str]:
        return self._indexes.check(rebuild=rebuild)

    def compact(self) -> None:
        """Take removed text out of the files.

        A new log makes every derived index start again, on every machine, and so forget what was removed.
        """
        self.tidy()
        with self._transaction() as tx:
            if tx.state(TRIMMED) or tx.value("SELECT 1 FROM changes WHERE is_added = 0 LIMIT 1"):
                tx.restart_log()
        self._indexes.catch_up(for_search=True)
        self._vacuum()

    def copy_from(self, source: Store, progress: Progress) -> None:
        assert isinstance(source, SqlStore)
        with self._transaction() as tx:
            refuse_if_filled(tx, self.location)
        # The documents come last, so that a copy which was stopped can be made again.
        with source.activity() as activity, self.activity(writes=True) as copied:
            copy_tables(activity, copied, ACTIVITY_TABLES, progress)
        with source.read() as snapshot, self._transaction() as tx:
            refuse_if_filled(tx, self.location)
            copy_documents(snapshot, tx, progress)

    def vector_index_status(self) -> IndexStatus | None:
        return self._indexes.vector_index_status()
