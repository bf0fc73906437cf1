"""Dense search by pgvector, over a table that changes in the same transaction as the chunks."""

import struct
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from openbook.core.records import EVERYTHING, Generation, Vectors
from openbook.stores.derived.follower import ReadSnapshot
from openbook.stores.postgres.connection import PostgresConnection
from openbook.stores.sql.log import Log, Position, stored_vectors
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.transaction import SqlTransaction
from openbook.stores.sql.visible import Visible

# Up to here an exact scan is as quick as the graph. Under a filter the graph must go further, so the bound is higher.
_FEW_ROWS, _FEW_NUMBERS = 4000, 15_000_000
_MOST_INDEXED_DIMENSIONS, _MOST_EF = 4000, 1000  # pgvector's limits
_LEAST_EF = 100
_BATCH = 5000
_SERIALS = {"generations": "id", "audiences": "id", "documents": "key", "chunks": "id"}


class PostgresTransaction(SqlTransaction):
    """A transaction that also keeps the `embeddings` table up to date."""

    def __init__(self, connection: PostgresConnection) -> None:
        super().__init__(connection)
        self._raw = connection.raw
        self._followed = self._last_seq()

    def follow_log(self) -> None:
        """Add this transaction's new vectors to `embeddings`. Call it before the commit."""
        last_seq = self._last_seq()
        if last_seq == self._followed:
            return
        for generation in self.live_generations():
            self._apply(generation, Position(self._followed))
        self._followed = last_seq

    def switch_generation(self, generation: int) -> None:
        self._create_missing_graphs()
        super().switch_generation(generation)

    def tidy(self) -> bool:
        self._create_missing_graphs()
        return super().tidy()

    def restart_log(self) -> None:
        super().restart_log()
        self._followed = self._last_seq()

    def start_from_copy(self) -> None:
        for table, column in _SERIALS.items():
            self.rows(
                f"SELECT setval(pg_get_serial_sequence(?, ?), greatest(max({column}), 1)) FROM {table}", table, column
            )
        self.rows("ANALYZE chunks, documents, vectors, facts, texts")
        super().start_from_copy()
        self.rows("ANALYZE changes")
        for generation in self.live_generations():
            self.rebuild(generation)

    def rebuild(self, generation: Generation) -> None:
        """Fill a generation's embeddings anew. The graph is built last, which is quicker than growing it."""
        self.rows("DELETE FROM embeddings WHERE generation = ?", generation.id)
        self._drop_graph(generation.id)
        self._apply(generation, Position())
        self._create_missing_graphs()

    def _retire(self, generation: int) -> None:
        super()._retire(generation)
        self._drop_graph(generation)

    def _delete_chunks(self, test: str, *values: Any) -> None:
        self.rows(f"DELETE FROM embeddings WHERE chunk IN (SELECT id FROM chunks WHERE {test})", *values)
        super()._delete_chunks(test, *values)

    def _drop_graph(self, generation: int) -> None:
        self.rows(f"DROP INDEX IF EXISTS nearest_{generation}")

    def _create_missing_graphs(self) -> None:
        for generation in self.live_generations():
            if _lacks_graph(generation, self):
                self.rows(f"""CREATE INDEX nearest_{generation.id} ON embeddings
                    USING hnsw (({_typed_column(generation)}) halfvec_ip_ops) WHERE generation = {generation.id}""")
                self.rows("ANALYZE embeddings")

    def _apply(self, generation: Generation, position: Position) -> None:
        log = Log(self, generation.id, "vectors")
        header = struct.pack(">HH", generation.recipe.space.dimension, 0)
        while (changes := log.after(position, _BATCH)).position != position:
            vectors = stored_vectors(self, [ref.chunk for ref in changes.added])[1].astype(">f2")
            with self._raw.cursor().copy("COPY embeddings FROM STDIN (FORMAT binary)") as copy:
                copy.set_types(["int8", "int8", "int8", "int8", "bytea"])  # the bytes are halfvec's binary form
                for ref, vector in zip(changes.added, vectors, strict=True):
                    copy.write_row((*ref, generation.id, header + vector.tobytes()))
            position = changes.position

    def _last_seq(self) -> int:
        return int(self.value("SELECT coalesce(max(seq), 0) FROM changes"))


class Embeddings:
    """The `embeddings` table as a vector index."""

    def __init__(self, read: ReadSnapshot, write: Callable[[], AbstractContextManager[PostgresTransaction]]) -> None:
        self._read, self._write = read, write

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        """Search the HNSW graph, or scan exactly where few rows are in view.

        The graph gives up on a filter that is narrow where the query is, and the exact scan then takes over too.
        """
        generation = snapshot.generation()
        assert generation is not None
        filters = visible.filters()
        tests = "".join(f" AND {field} = ANY(?::bigint[])" for field, _ in filters)
        rows = f"FROM embeddings WHERE generation = {generation.id}{tests}"
        values = [allowed for _, allowed in filters]
        vector = str(query.round(6).tolist())
        few = max(_FEW_ROWS, _FEW_NUMBERS // len(query) if values else 0)
        if snapshot.value(f"SELECT count(*) FROM (SELECT 1 {rows} LIMIT {few}) few", *values) == few:
            ef_search = min(_MOST_EF, max(_LEAST_EF, limit))
            sql = "SELECT set_config('hnsw.ef_search', ?, true), set_config('hnsw.iterative_scan', ?, true)"
            snapshot.rows(sql, str(ef_search), "relaxed_order")
            sql = f"SELECT chunk {rows} ORDER BY {_typed_column(generation)} <#> ?::halfvec LIMIT ?"
            if len(found := snapshot.rows(sql, *values, vector, limit)) == limit:
                return [chunk for (chunk,) in found]
        sql = f"SELECT chunk {rows} ORDER BY embedding <#> ?::halfvec LIMIT ?"
        return [chunk for (chunk,) in snapshot.rows(sql, *values, vector, limit)]

    def check(self, *, rebuild: bool) -> list[str]:
        with self._read() as snapshot:
            wrong = [
                generation for generation in snapshot.live_generations() if not _matches_database(generation, snapshot)
            ]
        if wrong or rebuild:
            with self._write() as tx:
                for generation in tx.live_generations():
                    tx.rebuild(generation)
        return ["The vectors index differed from the stored chunks, and was rebuilt."] if wrong else []

    def catch_up(self) -> None:
        """Do nothing, as the table is never behind."""

    def status(self) -> None:
        return None

    def close(self) -> None:
        """Do nothing, as it has no connection of its own."""


def _matches_database(generation: Generation, snapshot: SqlSnapshot) -> bool:
    sql = f"SELECT chunk, document, audience FROM embeddings WHERE generation = {generation.id}"
    is_whole = Log(snapshot, generation.id, "vectors").matches(snapshot.connection.stream(sql))
    return is_whole and not _lacks_graph(generation, snapshot)


def _lacks_graph(generation: Generation, snapshot: SqlSnapshot) -> bool:
    """A graph is due once a load has ended with enough rows. Building it then is quicker than growing it."""
    if not 0 < generation.recipe.space.dimension <= _MOST_INDEXED_DIMENSIONS:
        return False
    if snapshot.value("SELECT to_regclass(?) IS NOT NULL", f"nearest_{generation.id}"):
        return False
    sql = f"SELECT count(*) FROM (SELECT 1 FROM embeddings WHERE generation = {generation.id} LIMIT {_FEW_ROWS}) few"
    return snapshot.value(sql) == _FEW_ROWS and not snapshot.pending(generation.id, EVERYTHING, 1)


def _typed_column(generation: Generation) -> str:
    return f"embedding::halfvec({generation.recipe.space.dimension})"
