"""The second SQLite file of a knowledge base, for what the server's users do. It is made on its first write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from openbook.stores.embedded.database import Database
from openbook.stores.locks import locked
from openbook.stores.sql.migrations import script_named


class ActivityDatabase(Database):
    _FILE_NAME = "activity.db"
    # A commit for each question should not wait for the disk. What a user deletes is overwritten.
    _PRAGMAS = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"

    def exists(self) -> bool:
        return self._path.is_file()

    @contextmanager
    def opened(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        """Open a transaction. A read makes no file: until there is one, it gets empty tables."""
        if not self.exists() and not writes:
            with closing(sqlite3.connect(":memory:")) as connection:
                connection.executescript(self._schema())
                yield connection
            return
        if not self.exists():
            with self.translate_errors(), locked(self._folder / "write.activity.lock", self._timeout):
                if not self.exists():
                    self.create()
        with self.transaction(writes=writes) as connection:
            yield connection

    def _schema(self) -> str:
        return script_named("activity.sql")

    def _migrate(self, connection: sqlite3.Connection, version: int) -> None:
        """These tables came with format 2, and have not changed."""
