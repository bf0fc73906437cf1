"""The SQLite file of a knowledge base: its format, its creation and its connections."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from openbook.core.errors import ReadOnlyError
from openbook.errors import StoreError
from openbook.stores.embedded.connection import SqliteConnection
from openbook.stores.sql.migrations import format_version, is_outdated, migrate

_APPLICATION_ID = int.from_bytes(b"OPBK")
_HARMLESS_FILES = (
    "openbook.d",
    "write.",
    ".gitignore",
    ".gitkeep",
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    "lost+found",
)


class _Open(NamedTuple):
    connection: sqlite3.Connection
    file_state: tuple[object, ...]
    """What `Database._file_state` gave before it was opened."""


class Database:
    _FILE_NAME = "openbook.db"
    # Vectors are keyed by digest, so a large load touches pages all over their indexes.
    _PRAGMAS = "PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 10000;"

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._path, self._timeout = folder, folder / self._FILE_NAME, timeout
        self._idle: list[_Open] = []

    def exists(self) -> bool:
        """Whether there is a knowledge base. A folder that holds something else is an error."""
        with self.translate_errors():
            if self._path.is_file() or not self._folder.exists():
                return self._path.is_file()
            if not self._folder.is_dir():
                raise StoreError(f"{self._folder} is a file, not a knowledge base. Name a folder.")
            has_other_files = any(not file.name.startswith(_HARMLESS_FILES) for file in self._folder.iterdir())
            if has_other_files and not self._path.is_file():
                raise StoreError(
                    f"{self._folder} is not a knowledge base, and is not empty. Name a new or empty folder for the "
                    "knowledge base, and index your documents into it."
                )
            return self._path.is_file()

    def create(self) -> None:
        """Create the database under another name, and move it in whole.

        Processes that open a new file together would race on the switch to WAL.
        """
        draft = self._path.with_suffix(".draft")
        for leftover in self._folder.glob(f"{draft.name}*"):
            leftover.unlink()
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.executescript(f"BEGIN; {self._schema()} PRAGMA application_id = {_APPLICATION_ID};")
            self._migrate(connection, 1)
            connection.execute(f"PRAGMA user_version = {format_version()}")
            connection.commit()
            connection.execute("PRAGMA journal_mode = WAL")
        if not (ignore := self._folder / ".gitignore").exists():
            ignore.write_text("# A knowledge base holds the text of its documents.\n*\n", encoding="ascii")
        draft.replace(self._path)

    @property
    def is_read_only(self) -> bool:
        """Whether it is on a read-only mount, or is protected from this user."""
        is_writable = os.access(self._folder, os.W_OK) and os.access(self._path, os.W_OK)
        return not is_writable and os.access(self._path, os.R_OK)

    def require_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError(
                f"The knowledge base in {self._folder} is read-only. To change it, `openbook copy` it to a folder that "
                "you may write to."
            )

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        try:
            connection, file_state = opened = self._take_connection()
            try:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
                connection.commit()
            finally:
                connection.rollback()
                self._idle.append(opened)
            if writes and self._file_state() != file_state:
                raise StoreError(f"{self._folder} was replaced during a write, which it does not have. Try again.")
        except sqlite3.Error as error:
            raise self._store_error(error) from error

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Turn SQLite's and the file system's errors into a `StoreError` with a remedy."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._store_error(error) from error

    def vacuum(self) -> None:
        """Write the database anew, and empty the write-ahead log, which holds the old pages and waits for readers."""
        with closing(self._take_connection().connection) as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreError("A long read kept the compaction from finishing. Run it again when that is done.")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().connection.close()

    def _schema(self) -> str:
        return resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")

    def _migrate(self, connection: sqlite3.Connection, version: int) -> None:
        migrate(SqliteConnection(connection), version, "sqlite")

    def _file_state(self) -> tuple[object, ...]:
        """What changes if a connection must be opened again. One keeps a deleted file alive, and goes on using it."""
        with self.translate_errors():
            try:
                status = self._path.stat()
            except (FileNotFoundError, NotADirectoryError):
                raise StoreError(f"There is no knowledge base in {self._folder}. Run `openbook index PATH`.") from None
        # A read-only connection may take the file to be frozen, though a writer beyond the mount can change it.
        changes = (status.st_mtime_ns, status.st_size, self._has_log()) if self.is_read_only else ()
        return status.st_dev, status.st_ino, *changes

    def _has_log(self) -> bool:
        return self._path.with_name(f"{self._path.name}-wal").exists()

    def _take_connection(self) -> _Open:
        file_state = self._file_state()
        with suppress(IndexError):
            while (opened := self._idle.pop()).file_state != file_state:
                opened.connection.close()
            return opened
        mode = "mode=rw"
        if self.is_read_only:  # without its log's files, which it cannot make, SQLite opens only a frozen database
            mode = "mode=ro" if self._has_log() else "immutable=1"
        connection = self._connect(f"file:{quote(os.fsencode(self._path), safe='')}?{mode}")
        try:
            return _Open(self._up_to_date(connection), file_state)
        except BaseException:
            connection.close()
            raise

    def _connect(self, uri: str) -> sqlite3.Connection:
        return sqlite3.connect(uri, self._timeout, isolation_level=None, check_same_thread=False, uri=True)

    def _up_to_date(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        """Refuse a file that is not Openbook's, and migrate one of an older format: in a copy, if it is read-only."""
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise StoreError(f"{self._path} is not an Openbook database. Name another folder, or restore a backup.")
        if is_outdated(_version(connection), str(self._folder)):
            if self.is_read_only:
                with closing(connection) as original:
                    connection = self._connect("")  # a temporary file, which goes with its connection
                    original.backup(connection)
            connection.execute("BEGIN IMMEDIATE")
            self._migrate(connection, _version(connection))
            connection.execute(f"PRAGMA user_version = {format_version()}")
            connection.commit()
        connection.executescript(self._PRAGMAS)
        return connection

    def _store_error(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            remedy = "Restore a backup, or delete the folder and index again."
        elif code.startswith("SQLITE_BUSY"):
            remedy = "Another program holds its lock: try again when that is done."
        else:
            remedy = "Make sure that the disk has room and that you may write to the folder."
        return StoreError(f"The knowledge base in {self._folder} cannot be used: {error}. {remedy}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
