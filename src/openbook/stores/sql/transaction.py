"""Changes the truth, and writes each change of a chunk to the log in the same transaction."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from sqlite3 import Connection
from typing import Any

from openbook.records import Chunk, Entry, Generation, Key, Recipe, Source, Vectors
from openbook.stores.sql.scope import as_fact
from openbook.stores.sql.snapshot import BLOCK_CHARS, CHUNK_COLUMNS, HAS_VECTOR, KEY_PREFIX, SqlSnapshot
from openbook.text.words import well_formed
from openbook.types import Document, Metadata


class SqlTransaction(SqlSnapshot):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._stamp = secrets.randbits(62)

    def put_document(self, entry: Entry, document: Document, chunks: Sequence[Chunk]) -> None:
        self.remove_document(entry.id)
        key = self.value(
            """INSERT INTO documents (id, title, pages, source, audience, digest, fingerprint, own_allow, own_metadata,
            metadata) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key""",
            *(entry.id, well_formed(document.title), json.dumps(document.pages), *self._columns(entry)),
        )
        starts = enumerate(range(0, len(document.text), BLOCK_CHARS))
        blocks = ((key, n, document.text[at : at + BLOCK_CHARS].encode("utf-8", "surrogatepass")) for n, at in starts)
        self.connection.executemany("INSERT INTO texts VALUES (?, ?, ?)", blocks)
        self._put_facts(key, entry.metadata)
        self._add_chunks(self.value("SELECT id FROM generations WHERE is_current = 1"), key, chunks)

    def put_entry(self, entry: Entry) -> None:
        [(key, audience)] = self.rows("SELECT key, audience FROM documents WHERE id = ?", entry.id)
        self.rows(
            """UPDATE documents SET source = ?, audience = ?, digest = ?, fingerprint = ?, own_allow = ?,
            own_metadata = ?, metadata = ? WHERE key = ?""",
            *(*self._columns(entry), key),
        )
        self._put_facts(key, entry.metadata)
        if audience == self._audience(entry.allow):
            return
        # An indexed chunk never changes: another audience means other chunks, which find their vectors by key.
        for (generation,) in self.rows("SELECT DISTINCT generation FROM chunks WHERE document = ?", key):
            sql = f"SELECT {CHUNK_COLUMNS} FROM chunks WHERE document = ? AND generation = ? ORDER BY place"
            chunks = [Chunk(*row) for row in self.rows(sql, key, generation)]
            self._drop_chunks("document = ? AND generation = ?", key, generation)
            self._add_chunks(generation, key, chunks)

    def remove_document(self, doc_id: str) -> None:
        if (key := self.value("DELETE FROM documents WHERE id = ? RETURNING key", doc_id)) is not None:
            self._drop_chunks("document = ?", key)
            self.rows("DELETE FROM texts WHERE document = ?", key)
            self.rows("DELETE FROM facts WHERE document = ?", key)

    def put_vectors(self, vectors: Mapping[bytes, Vectors]) -> None:
        for key, vector in vectors.items():
            if self._log("vectors", True, "vector_key = ? AND is_pending = 1", key):
                self.rows(
                    "INSERT INTO vectors VALUES (?, ?) ON CONFLICT DO NOTHING", key, vector.astype("<f2").tobytes()
                )
                self.rows("UPDATE chunks SET is_pending = 0 WHERE vector_key = ?", key)

    def drop_unused_vectors(self) -> None:
        self.rows("""DELETE FROM vectors WHERE key IN (SELECT key FROM released_vectors)
            AND NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = vectors.key)""")
        self.rows("DELETE FROM released_vectors")

    def put_source(self, source: Source) -> None:
        sql = "INSERT INTO sources VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body"
        self.rows(sql, source.name, json.dumps(asdict(source)))

    def remove_source(self, name: str) -> None:
        self.rows("DELETE FROM sources WHERE name = ?", name)

    def put_tuned_settings(self, settings: dict[str, Any]) -> None:
        self._put_state("tuned", settings)

    def put_key(self, digest: str, key: Key) -> None:
        self._put_state(KEY_PREFIX + digest, asdict(key))
        self._put_state("has had keys", True)

    def remove_key(self, digest: str) -> None:
        self.rows("DELETE FROM state WHERE key = ?", KEY_PREFIX + digest)

    def begin_generation(self, recipe: Recipe) -> Generation:
        if unfinished := self.next_generation():
            self._drop_generation(unfinished.id)
        sql = "INSERT INTO generations (recipe, is_current) VALUES (?, 0) RETURNING id"
        return Generation(self.value(sql, json.dumps(asdict(recipe))), recipe)

    def stage_chunks(self, generation: int, doc_id: str, chunks: Iterable[Chunk]) -> None:
        key = self.value("UPDATE documents SET staged_for = ? WHERE id = ? RETURNING key", generation, doc_id)
        self._drop_chunks("document = ? AND generation = ?", key, generation)
        self._add_chunks(generation, key, chunks)

    def switch_generation(self, generation: int) -> None:
        if old := self.generation():
            self._drop_generation(old.id)
        self.rows("UPDATE generations SET is_current = 1 WHERE id = ?", generation)

    def _put_state(self, key: str, value: Any) -> None:
        sql = "INSERT INTO state VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self.rows(sql, key, json.dumps(value))

    def _columns(self, entry: Entry) -> tuple[Any, ...]:
        as_json = map(json.dumps, (entry.own_allow, entry.own_metadata, entry.metadata))
        return entry.source, self._audience(entry.allow), entry.digest, entry.fingerprint, *as_json

    def _audience(self, allow: Sequence[str]) -> int:
        listed = json.dumps(sorted(allow))
        if (audience := self.value("SELECT id FROM audiences WHERE allow = ?", listed)) is None:
            audience = self.value("INSERT INTO audiences (allow) VALUES (?) RETURNING id", listed)
            self.connection.executemany("INSERT INTO audience_groups VALUES (?, ?)", [(g, audience) for g in allow])
        return int(audience)

    def _put_facts(self, key: int, metadata: Metadata) -> None:
        self.rows("DELETE FROM facts WHERE document = ?", key)
        facts = [
            (key, well_formed(name), *as_fact(item))
            for name, value in metadata.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        self.connection.executemany("INSERT INTO facts VALUES (?, ?, ?, ?, ?)", facts)

    def _add_chunks(self, generation: int, key: int, chunks: Iterable[Chunk]) -> None:
        self.connection.executemany(
            f"""INSERT INTO chunks (generation, document, place, {CHUNK_COLUMNS}, is_pending)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE key = ?))""",
            (
                (generation, key, place, *vars(chunk).values(), bool(chunk.vector_key), chunk.vector_key)
                for place, chunk in enumerate(chunks)
            ),
        )
        self._log_both(True, "document = ? AND generation = ?", key, generation)

    def _drop_chunks(self, test: str, *values: Any) -> None:
        self._log_both(False, test, *values)
        self._delete_chunks(test, *values)

    def _drop_generation(self, generation: int) -> None:
        self._delete_chunks("generation = ?", generation)
        self.rows("DELETE FROM changes WHERE generation = ?", generation)
        self.rows("DELETE FROM generations WHERE id = ?", generation)

    def _delete_chunks(self, test: str, *values: Any) -> None:
        self.rows(
            f"INSERT INTO released_vectors SELECT vector_key FROM chunks WHERE {test} ON CONFLICT DO NOTHING", *values
        )
        self.rows(f"DELETE FROM chunks WHERE {test}", *values)

    def _log_both(self, is_added: bool, test: str, *values: Any) -> None:
        self._log("keywords", is_added, test, *values)
        self._log("vectors", is_added, f"{test} AND {HAS_VECTOR}", *values)

    def _log(self, target: str, is_added: bool, test: str, *values: Any) -> int:
        sql = f"""INSERT INTO changes (stamp, generation, target, chunk, is_added)
            SELECT ?, generation, ?, id, ? FROM chunks WHERE {test} ORDER BY id"""
        return self.connection.execute(sql, (self._stamp, target, int(is_added), *values)).rowcount
