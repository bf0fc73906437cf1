"""Changes the database, and writes each change of a chunk to the log in the same transaction."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from openbook.core.records import NOBODY, ApiKey, Chunk, Entry, Generation, Recipe, Vectors
from openbook.stores.sql.connection import Connection
from openbook.stores.sql.scope import as_fact, id_list, placeholders
from openbook.stores.sql.snapshot import (
    API_KEY_PREFIX,
    BLOCK_CHARS,
    CHUNK_COLUMNS,
    HAS_HAD_API_KEYS,
    HAS_VECTOR,
    RELABELLED,
    REVISION,
    SqlSnapshot,
)
from openbook.stores.sql.sources import SourceWrites, item_json
from openbook.stores.sql.trimming import TRIMMED, trim_log
from openbook.text.words import well_formed
from openbook.types import Document, Metadata

_BATCH = 5000
_RETIRED = 2  # a generation's `is_current`, once another has replaced it
_ORIGINAL_BLOCK_BYTES = 65_536
_ENTRY_COLUMNS = """source, audience, digest, fingerprint, own_allow, own_metadata, metadata, item, original_name,
    original_digest, uploader"""


class SqlTransaction(SqlSnapshot, SourceWrites):
    """The `Transaction` of both databases."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._stamp = secrets.randbits(62)
        self._is_revised = False

    def put_document(self, entry: Entry, document: Document, chunks: Sequence[Chunk]) -> None:
        old_original = self._delete_document(entry.id)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        values = entry.id, well_formed(document.title), json.dumps(document.pages), now, *self._entry_values(entry)
        sql = f"INSERT INTO documents (id, title, pages, stored, {_ENTRY_COLUMNS}) VALUES ({placeholders(values)})"
        row_id = self.value(f"{sql} RETURNING key", *values)
        self._release_original(old_original)
        self._put_text(row_id, document.text)
        self._put_facts(row_id, entry.metadata)
        self._add_chunks(self.value("SELECT id FROM generations WHERE is_current = 1"), row_id, chunks)

    def put_entry(self, entry: Entry) -> None:
        self._revise()
        self.put_state(RELABELLED, self._stamp)
        sql = "SELECT key, audience, original_digest FROM documents WHERE id = ?"
        [(row_id, audience, old_original)] = self.rows(sql, entry.id)
        values = self._entry_values(entry)
        self.rows(f"UPDATE documents SET ({_ENTRY_COLUMNS}) = ({placeholders(values)}) WHERE key = ?", *values, row_id)
        self._release_original(old_original)
        self._put_facts(row_id, entry.metadata)
        if audience == self._audience(entry.allow):
            return
        # An indexed chunk never changes: another audience means other chunks, which keep the `vector_key`.
        for (generation,) in self.rows("SELECT DISTINCT generation FROM chunks WHERE document = ?", row_id):
            sql = f"SELECT {CHUNK_COLUMNS} FROM chunks WHERE document = ? AND generation = ? ORDER BY place"
            chunks = [Chunk(*row) for row in self.rows(sql, row_id, generation)]
            self._drop_chunks("document = ? AND generation = ?", row_id, generation)
            self._add_chunks(generation, row_id, chunks)

    def remove_document(self, doc_id: str) -> None:
        self._release_original(self._delete_document(doc_id))

    def put_original(self, digest: str, data: bytes) -> None:
        if not self.value("SELECT 1 FROM originals WHERE digest = ? AND block = 0", digest):
            starts = range(0, len(data), _ORIGINAL_BLOCK_BYTES)
            rows = ((digest, block, data[start : start + _ORIGINAL_BLOCK_BYTES]) for block, start in enumerate(starts))
            self.connection.insert("originals", "digest, block, data", rows)

    def put_vectors(self, vectors: Mapping[bytes, Vectors]) -> None:
        """Store those of the vectors that a chunk is waiting for."""
        self._revise()
        # Without `+ 0` the planner walks all the chunks that are pending.
        test = f"vector_key IN ({placeholders(vectors)}) AND is_pending + 0 = 1"
        wanted = self.rows(f"SELECT DISTINCT vector_key FROM chunks WHERE {test}", *vectors)
        rows = [(vector_key, vectors[vector_key].astype("<f2").tobytes()) for (vector_key,) in wanted]
        self.connection.insert("vectors", "key, halves", rows)
        self._log("vectors", True, test, *vectors)
        self.rows(f"UPDATE chunks SET is_pending = 0 WHERE {test}", *vectors)

    def tidy(self) -> bool:
        retired = self.value("SELECT id FROM generations WHERE is_current = ?", _RETIRED)
        if retired is not None:
            self._drop_part_of(retired)
        self.rows("""DELETE FROM vectors WHERE key IN (SELECT key FROM released_vectors)
            AND NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = vectors.key)""")
        self.rows("DELETE FROM released_vectors")
        if retired is None:
            trim_log(self, self._stamp)
        return retired is not None

    def put_tuned_settings(self, settings: dict[str, Any]) -> None:
        self.put_state("tuned", settings)

    def put_key(self, digest: str, api_key: ApiKey) -> None:
        self.put_state(API_KEY_PREFIX + digest, asdict(api_key))
        self.put_state(HAS_HAD_API_KEYS, True)

    def remove_key(self, digest: str) -> None:
        self.rows("DELETE FROM state WHERE key = ?", API_KEY_PREFIX + digest)

    def begin_generation(self, recipe: Recipe) -> Generation:
        if self.generation() is None:
            self._take_new_identity()
        if unfinished := self.next_generation():
            self._retire(unfinished.id)
        sql = "INSERT INTO generations (recipe, is_current) VALUES (?, 0) RETURNING id"
        return Generation(self.value(sql, json.dumps(asdict(recipe))), recipe)

    def stage_chunks(self, generation: int, doc_id: str, chunks: Iterable[Chunk]) -> None:
        row_id = self.value("UPDATE documents SET staged_for = ? WHERE id = ? RETURNING key", generation, doc_id)
        self._drop_chunks("document = ? AND generation = ?", row_id, generation)
        self._add_chunks(generation, row_id, chunks)

    def switch_generation(self, generation: int) -> None:
        self._revise()
        if old := self.generation():
            self._retire(old.id)
        self.rows("UPDATE generations SET is_current = 1 WHERE id = ?", generation)

    def restart_log(self) -> None:
        """Replace the log with one of only what exists. No index knows its stamp, so each starts again."""
        self.rows("DELETE FROM changes")
        self.rows("DELETE FROM state WHERE key = ?", TRIMMED)
        self._log_both(True, "TRUE")

    def start_from_copy(self) -> None:
        """Give copied tables an identity and a log of their own."""
        self._take_new_identity()
        self.restart_log()

    def _revise(self) -> None:
        if not self._is_revised:
            self.put_state(REVISION, self._stamp)
            self._is_revised = True

    def _take_new_identity(self) -> None:
        self.put_state("identity", secrets.token_hex(8))

    def put_state(self, name: str, value: Any) -> None:
        sql = "INSERT INTO state VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self.rows(sql, name, json.dumps(value))

    def _entry_values(self, entry: Entry) -> tuple[Any, ...]:
        """The values of `_ENTRY_COLUMNS`."""
        as_json = *map(json.dumps, (entry.own_allow, entry.own_metadata, entry.metadata)), item_json(entry.item)
        original = entry.original or (None, None)
        audience = self._audience(entry.allow)
        return entry.source, audience, entry.digest, entry.fingerprint, *as_json, *original, entry.uploader

    def _delete_document(self, doc_id: str) -> str | None:
        """Delete a document, if there is one, and return its original's digest."""
        self._revise()
        deleted = self.rows("DELETE FROM documents WHERE id = ? RETURNING key, original_digest", doc_id)
        for row_id, _ in deleted:
            self._drop_chunks("document = ?", row_id)
            self.rows("DELETE FROM texts WHERE document = ?", row_id)
            self.rows("DELETE FROM facts WHERE document = ?", row_id)
        return deleted[0][1] if deleted else None

    def _release_original(self, digest: str | None) -> None:
        """Delete a kept file, unless a document still has it."""
        if digest and not self.value("SELECT 1 FROM documents WHERE original_digest = ? LIMIT 1", digest):
            self.rows("DELETE FROM originals WHERE digest = ?", digest)

    def _audience(self, allow: Sequence[str]) -> int:
        """The id of this `allow` list's audience, which is added if it is new."""
        listed = json.dumps(sorted(allow))
        if (audience := self.value("SELECT id FROM audiences WHERE allow = ?", listed)) is None:
            audience = self.value("INSERT INTO audiences (allow) VALUES (?) RETURNING id", listed)
            rows = [(group, audience) for group in allow if group != NOBODY]
            self.connection.insert("audience_groups", "name, audience", rows)
        return int(audience)

    def _put_text(self, row_id: int, text: str) -> None:
        blocks = (text[start : start + BLOCK_CHARS] for start in range(0, len(text), BLOCK_CHARS))
        rows = ((row_id, number, block.encode("utf-8", "surrogatepass")) for number, block in enumerate(blocks))
        self.connection.insert("texts", "document, block, utf8", rows)

    def _put_facts(self, row_id: int, metadata: Metadata) -> None:
        """Store the metadata again as one row for each value, which is what filters read."""
        self.rows("DELETE FROM facts WHERE document = ?", row_id)
        facts = []
        for key, value in metadata.items():
            items = value if isinstance(value, list) else [value]
            facts += [(row_id, well_formed(key), *as_fact(item)) for item in items]
        self.connection.insert("facts", "document, key, kind, word, number", facts)

    def _add_chunks(self, generation: int, row_id: int, chunks: Iterable[Chunk]) -> None:
        """Store a document's chunks. One whose vector is not stored yet is pending."""
        chunks = list(chunks)
        stored = self._stored_vector_keys([chunk.vector_key for chunk in chunks])
        rows = []
        for ordinal, chunk in enumerate(chunks):
            is_pending = bool(chunk.vector_key) and chunk.vector_key not in stored
            rows.append((generation, row_id, ordinal, int(is_pending), *vars(chunk).values()))
        self.connection.insert("chunks", f"generation, document, place, is_pending, {CHUNK_COLUMNS}", rows)
        self._log_both(True, "document = ? AND generation = ?", row_id, generation)

    def _stored_vector_keys(self, vector_keys: Sequence[bytes]) -> set[bytes]:
        stored: set[bytes] = set()
        for start in range(0, len(vector_keys), _BATCH):
            batch = vector_keys[start : start + _BATCH]
            rows = self.rows(f"SELECT key FROM vectors WHERE key IN ({placeholders(batch)})", *batch)
            stored.update(vector_key for (vector_key,) in rows)
        return stored

    def _drop_chunks(self, test: str, *values: Any) -> None:
        self._log_both(False, test, *values)
        self._delete_chunks(test, *values)

    def _retire(self, generation: int) -> None:
        """Take a generation out of use. `tidy` deletes it, a batch at a time."""
        self.rows("UPDATE generations SET is_current = ? WHERE id = ?", _RETIRED, generation)

    def _drop_part_of(self, generation: int) -> None:
        """Delete a batch of a generation's chunks, or else of its log, or else the generation."""
        if chunks := self.rows("SELECT id FROM chunks WHERE generation = ? ORDER BY id LIMIT ?", generation, _BATCH):
            self._delete_chunks(f"id IN ({id_list(chunk for (chunk,) in chunks)})")
        elif changes := self.rows("SELECT seq FROM changes WHERE generation = ? LIMIT ?", generation, 10 * _BATCH):
            self.rows(f"DELETE FROM changes WHERE seq IN ({id_list(seq for (seq,) in changes)})")
        else:
            self.rows("DELETE FROM generations WHERE id = ?", generation)

    def _delete_chunks(self, test: str, *values: Any) -> None:
        """Delete chunks without logging it, and note their vectors for `tidy`."""
        self.rows(
            f"INSERT INTO released_vectors SELECT vector_key FROM chunks WHERE {test} ON CONFLICT DO NOTHING", *values
        )
        self.rows(f"DELETE FROM chunks WHERE {test}", *values)

    def _log_both(self, is_added: bool, test: str, *values: Any) -> None:
        self._log("keywords", is_added, test, *values)
        self._log("vectors", is_added, f"{test} AND {HAS_VECTOR}", *values)

    def _log(self, target: str, is_added: bool, test: str, *values: Any) -> None:
        """Log the chunks that pass the SQL test as added or dropped, for one index."""
        sql = f"""INSERT INTO changes (stamp, generation, target, chunk, is_added)
            SELECT ?, generation, ?, id, ? FROM chunks WHERE {test} ORDER BY id"""
        self.rows(sql, self._stamp, target, int(is_added), *values)
