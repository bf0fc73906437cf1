"""A knowledge base's schema in PostgreSQL: its URL, its pool, its creation and its write lock."""

import os
import platform
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from openbook.errors import InputError, StoreError
from openbook.stores.locks import busy_error
from openbook.stores.postgres.connection import PostgresConnection, adapt
from openbook.stores.sql.migrations import format_version, is_outdated, migrate
from openbook.text.urls import without_secrets

_SCHEMA = re.compile(r"(?<=[?&])schema=([^&]*)&?")
_LOCK_CLASS = int.from_bytes(b"OPBK")
_MOST_CONNECTIONS, _CONNECT_SECONDS = 32, 10
_NO_PGVECTOR = "Install pgvector 0.8 or later on the server, and have a superuser run `CREATE EXTENSION vector` there."
# Compiling costs more than these queries do.
_PLANNING = "SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1"


class Database:
    """It keeps no state in a session: a pooler such as PgBouncer hands each transaction to any of its connections."""

    def __init__(self, url: str, lock_timeout: float) -> None:
        self._url = url
        self.location = without_secrets(url)
        self._lock_timeout = lock_timeout
        named = _SCHEMA.search(url)
        self._schema = named[1] if named else "openbook"
        if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", self._schema):
            raise InputError(f"The schema in {self.location} must be up to 63 small letters, digits and underscores.")
        self._options = {
            "connect_timeout": _CONNECT_SECONDS,
            "application_name": f"openbook process {os.getpid()} on {platform.node()}",
            **_parse_url(_SCHEMA.sub("", url).rstrip("?&"), self.location),
            "client_encoding": "utf8",
        }
        self._lock_id = _LOCK_CLASS, zlib.crc32(self._schema.encode()) >> 1
        self._pool: ConnectionPool[Any] | None = None
        self._opening = threading.Lock()
        self._exists = False
        self._pgvector_schema = "public"

    def exists(self) -> bool:
        if not self._exists:
            with self._transaction("BEGIN READ ONLY") as raw:
                version = self._version(raw)
            if version and is_outdated(version, self.location):
                with self.writing():  # which migrates it
                    pass
            self._exists = version is not None
        return self._exists

    @contextmanager
    def reading(self) -> Iterator[PostgresConnection]:
        self._require_schema()
        with self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") as raw:
            yield PostgresConnection(raw)

    @contextmanager
    def unlocked(self) -> Iterator[PostgresConnection]:
        """Open a transaction without the write lock, for the tables that the log does not cover."""
        self._require_schema()
        with self._transaction("BEGIN ISOLATION LEVEL READ COMMITTED") as raw:
            yield PostgresConnection(raw)

    @contextmanager
    def writing(self) -> Iterator[PostgresConnection]:
        """Open a transaction under the write lock, and create or migrate the tables if need be.

        A sequence number is drawn only under the lock, so the log commits in order.
        """
        with self._transaction("BEGIN ISOLATION LEVEL READ COMMITTED") as raw:
            self._lock(raw)
            connection = PostgresConnection(raw)
            if (version := self._version(raw)) is None:
                self._create(raw)
            elif is_outdated(version, self.location):
                migrate(connection, version, "postgres")
                raw.execute("UPDATE openbook_format SET version = %s", [format_version()])
            yield connection

    def vacuum(self, tables: Sequence[str]) -> None:
        """Write these tables anew. It cannot run in a transaction, so they are named in full."""
        names = ", ".join(f'"{self._schema}".{table}' for table in tables)
        with self._connection() as raw:
            raw.execute(f"VACUUM (FULL, ANALYZE) {names}".encode())

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        """Borrow a connection from the pool, outside any transaction."""
        try:
            pool, raw = self._take_connection()
            try:
                yield raw
            finally:
                if raw.broken:  # an empty pool would make the next caller wait, and not say why
                    self.close()
                pool.putconn(raw)
        except psycopg.Error as error:
            raise self._store_error(error) from None

    def _require_schema(self) -> None:
        if not self.exists():
            raise StoreError(f"There is no knowledge base in {self.location}. Run `openbook index PATH`.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[psycopg.Connection[Any]]:
        with self._connection() as raw:
            search_path = f'SET LOCAL search_path = "{self._schema}", {self._pgvector_schema}'
            try:
                raw.execute(f"{begin}; {search_path}; {_PLANNING}".encode())
                yield raw
            except BaseException:
                if not raw.broken:
                    raw.rollback()
                raise
            raw.commit()

    def _take_connection(self) -> tuple[ConnectionPool[Any], psycopg.Connection[Any]]:
        """Take a live connection, from a new pool if need be, as a restart of the server kills them all."""
        if pool := self._pool:
            raw = pool.getconn()
            try:
                pool.check_connection(raw)
                return pool, raw
            except psycopg.OperationalError:
                pool.putconn(raw)
                self.close()
        with self._opening:
            if (pool := self._pool) is None:
                psycopg.connect(**self._options).close()  # unlike a pool, it says why it fails
                pool = self._pool = ConnectionPool(
                    kwargs=self._options | {"autocommit": True, "prepare_threshold": None},
                    configure=self._configure,
                    min_size=1,
                    max_size=_MOST_CONNECTIONS,
                    timeout=2 * _CONNECT_SECONDS,
                    open=True,
                )
        return pool, pool.getconn()

    def _configure(self, raw: psycopg.Connection[Any]) -> None:
        adapt(raw)
        found = raw.execute("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
        [self._pgvector_schema] = found.fetchone() or ["public"]

    def _version(self, raw: psycopg.Connection[Any]) -> int | None:
        """The schema's format version, or None if it has no tables."""
        sql = "SELECT tablename::text FROM pg_tables WHERE schemaname = %s"
        tables = {name for (name,) in raw.execute(sql, [self._schema])}
        if tables and "openbook_format" not in tables:
            raise StoreError(
                f"The schema {self._schema} of {self.location} is not a knowledge base, and is not empty. "
                "Name a new one, with ?schema=NAME at the end of the URL."
            )
        return max(raw.execute("SELECT version FROM openbook_format"))[0] if tables else None

    def _lock(self, raw: psycopg.Connection[Any]) -> None:
        """Take the write lock until the transaction ends, or name the process that holds it."""
        milliseconds = min(2**31 - 1, int(1000 * self._lock_timeout) or 1)  # 0 would wait for ever
        raw.execute("SELECT set_config('lock_timeout', %s, true)", [str(milliseconds)])
        try:
            raw.execute("SELECT pg_advisory_xact_lock(%s, %s)", self._lock_id)
        except errors.LockNotAvailable:
            raw.rollback()
            sql = """SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
                WHERE granted AND locktype = 'advisory' AND classid = %s AND objid = %s
                AND datname = current_database()"""
            [holder] = raw.execute(sql, self._lock_id).fetchone() or ["another process"]
            raise busy_error(holder) from None

    def _create(self, raw: psycopg.Connection[Any]) -> None:
        raw.execute("SELECT pg_advisory_xact_lock(%s, -1)", [_LOCK_CLASS])  # another schema may be making the extension
        try:
            # Azure refuses the statement to ordinary roles, even with IF NOT EXISTS and where it is installed.
            if not raw.execute("SELECT 1 FROM pg_extension WHERE extname = 'vector'").fetchone():
                raw.execute("CREATE EXTENSION vector SCHEMA public")
        except (errors.FeatureNotSupported, errors.UndefinedFile, errors.InsufficientPrivilege) as error:
            raise StoreError(f"{self.location} lacks pgvector ({error.diag.message_primary}). {_NO_PGVECTOR}") from None
        sql = """SELECT string_to_array(extversion, '.')::int[] >= '{0,8}', getdatabaseencoding()::text,
            to_regnamespace(quote_ident(%s)) IS NULL FROM pg_extension WHERE extname = 'vector'"""
        [(is_recent, encoding, lacks_schema)] = raw.execute(sql, [self._schema]).fetchall()
        if not is_recent:
            raise StoreError(f"{self.location} has an old pgvector. {_NO_PGVECTOR}")
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{self.location} is in {encoding}. Create a database with ENCODING 'UTF8'.")
        if lacks_schema:
            raw.execute(f'CREATE SCHEMA "{self._schema}"'.encode())
        raw.execute(resources.files(__package__).joinpath("schema.sql").read_bytes())
        migrate(PostgresConnection(raw), 1, "postgres")
        raw.execute("INSERT INTO openbook_format VALUES (%s)", [format_version()])

    def _store_error(self, error: psycopg.Error) -> StoreError:
        """Give psycopg's error a remedy. Only its first line is kept, since the rest may quote a document."""
        cause = without_secrets(str(error).partition("\n")[0], self._url).rstrip(".")
        if isinstance(error, errors.DiskFull):
            remedy = "Make room on its disk."
        elif isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            remedy = "Connect to the primary, as a role that may create and change the schema."
        else:
            remedy = "Make sure that the server is running, and check the URL's user, password and database."
        return StoreError(f"{self.location} cannot be used: {cause}. {remedy} What was committed is kept.")


def _parse_url(url: str, shown: str) -> dict[str, Any]:
    """Parse a URL into libpq's options, with an error that never shows the password.

    libpq's own message would quote it, and so would a host or port that is really the rest of it.
    """
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error:
        options = None
    if options is None or url.count("@") > 1 or re.match(r"\w+://[^:/@]*:[^@]*[/?][^@]*@", url):
        raise InputError(
            f"{shown} is not a valid URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?schema=NAME, with "
            "@ as %40, / as %2F and % as %25 inside a part. PGPASSWORD can hold the password."
        )
    return options
