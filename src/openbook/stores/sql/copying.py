"""Copies one knowledge base's tables into an empty one, with their ids."""

from collections.abc import Iterator, Sequence
from typing import Any

from openbook.core.protocols import Progress
from openbook.errors import StoreError
from openbook.stores.sql.connection import Queries
from openbook.stores.sql.snapshot import INDEX_POSITION_PREFIX, SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction

TABLES = (
    *("state", "generations", "audiences", "audience_groups"),
    *("documents", "texts", "facts", "chunks", "vectors", "released_vectors", "originals"),
    *("sources", "rules", "failures", "folders", "source_groups", "members"),
)
ACTIVITY_TABLES = ("sign_ins", "turns", "questions", "feedback", "audit")
"""Together, every table but the log and what is derived from it. A test compares them with what each database has."""
_ROWS_BETWEEN_REPORTS = 5000


def refuse_if_filled(target: SqlSnapshot, location: str) -> None:
    if target.generation() or target.keys():
        raise StoreError(f"{location} already holds a knowledge base. Copy into a new folder, or another schema.")


def copy_documents(source: SqlSnapshot, target: SqlTransaction, progress: Progress) -> None:
    """Copy all but the users' activity. The copy gets its own log and identity, so the two share no derived index."""
    copy_tables(source, target, TABLES, progress)
    target.rows("DELETE FROM state WHERE key LIKE ?", f"{INDEX_POSITION_PREFIX}%")
    target.start_from_copy()


def copy_tables(source: Queries, target: Queries, names: Sequence[str], progress: Progress) -> None:
    """Replace the rows of the target's tables with the source's."""
    columns_of = target.connection.columns()
    tables = {table: ", ".join(columns_of[table]) for table in names}
    total = sum(source.value(f"SELECT count(*) FROM {table}") for table in tables)
    done = 0

    def with_progress(rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        nonlocal done
        for row in rows:
            done += 1
            if done % _ROWS_BETWEEN_REPORTS == 0:
                progress("Copying rows", done, total)
            yield row

    for table, columns in tables.items():
        target.rows(f"DELETE FROM {table}")
        target.connection.insert(
            table, columns, with_progress(source.connection.stream(f"SELECT {columns} FROM {table}"))
        )
