"""Reads the database."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from openbook.core.paths import is_under
from openbook.core.records import (
    EVERYTHING,
    ApiKey,
    BriefEntry,
    CatalogRow,
    Chunk,
    Counts,
    Entry,
    Generation,
    Hit,
    OriginalRef,
    Recipe,
    Scope,
    Space,
    Vectors,
)
from openbook.stores.sql.scope import audiences_of, condition, id_list, placeholders
from openbook.stores.sql.sources import SourceReads, item_from
from openbook.text.words import well_formed
from openbook.types import Document

BLOCK_CHARS = 4096

# Names in the `state` table.
API_KEY_PREFIX = "key:"
INDEX_POSITION_PREFIX = "index:"
HAS_HAD_API_KEYS = "has had keys"
REVISION = "revision"
RELABELLED = "relabelled"

CHUNK_COLUMNS = "text_start, text_end, shown_start, shown_end, heading, table_header, context, vector_key"
HAS_VECTOR = "is_pending = 0 AND length(vector_key) > 0"
_ENTRIES = """SELECT d.id, source, digest, fingerprint, original_name, original_digest, uploader,
    own_allow, own_metadata, a.allow, metadata, coalesce(item, 'null')
    FROM documents d JOIN audiences a ON a.id = d.audience"""
_BRIEF_ENTRIES = """SELECT id, digest, fingerprint, item, original_digest IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM originals o WHERE o.digest = original_digest AND block = 0) FROM documents d"""
_CHUNKS = "chunks c JOIN documents d ON d.key = c.document"
_CURRENT = "(SELECT id FROM generations WHERE is_current = 1)"


class _HitRow(NamedTuple):
    chunk_id: int
    is_pending: int
    ordinal: int
    row_id: int
    doc_id: str
    title: str
    metadata: str
    pages: str
    chunk: Chunk


class SqlSnapshot(SourceReads):
    """The `Snapshot` of both databases.

    Three stored columns have other names in the code: `documents.key` is a `row_id`, `vectors.key` a `vector_key`,
    and `chunks.place` an `ordinal`.
    """

    def generation(self) -> Generation | None:
        return self._generation(is_current=True)

    def next_generation(self) -> Generation | None:
        return self._generation(is_current=False)

    def live_generations(self) -> list[Generation]:
        """The current generation, and the next if a `reindex` is building one."""
        return [generation for generation in (self.generation(), self.next_generation()) if generation]

    def state(self, name: str) -> Any:
        """The JSON value under this name in the `state` table, or None."""
        return json.loads(self.value("SELECT value FROM state WHERE key = ?", name) or "null")

    def identity(self) -> str:
        """A random id, which names this knowledge base's indexes in a cache or a service that others share."""
        return str(self.state("identity") or "0")

    def revision(self) -> str:
        return str(self.state(REVISION))

    def audiences(self, groups: Sequence[str]) -> list[int]:
        sql, values = audiences_of(groups)
        return sorted(audience for (audience,) in self.rows(sql, *values))

    def tuned_settings(self) -> dict[str, Any]:
        return dict(self.state("tuned") or {})

    def counts(self, scope: Scope) -> Counts:
        test, values = condition(scope)
        documents = self.value(f"SELECT count(*) FROM documents d WHERE {test}", *values)
        chunks = "chunks" if scope == EVERYTHING else _CHUNKS
        total = self.value(f"SELECT count(*) FROM {chunks} WHERE generation = {_CURRENT} AND {test}", *values)
        generation = self.generation()  # the pending are counted apart, so that each count needs only an index
        return Counts(documents, total, self.count_pending(generation.id, scope) if generation else 0)

    def ids(self, scope: Scope) -> list[str]:
        test, values = condition(scope)
        return [doc_id for (doc_id,) in self.rows(f"SELECT id FROM documents d WHERE {test} ORDER BY id", *values)]

    def listing(self, scope: Scope, contains: str, offset: int, limit: int) -> tuple[list[Document], int]:
        test, values = condition(scope)
        values.append("%" + re.sub(r"[%_!]", r"!\g<0>", well_formed(contains)) + "%")
        found = f"""FROM documents d JOIN audiences a ON a.id = d.audience
            WHERE {test} AND lower(d.id || ' ' || title) LIKE lower(?) ESCAPE '!'"""
        rows = self.rows(
            f"SELECT d.id, title, metadata, allow {found} ORDER BY d.id LIMIT ? OFFSET ?", *values, limit, offset
        )
        documents = [Document(doc_id, "", title, *map(json.loads, fields)) for doc_id, title, *fields in rows]
        return documents, self.value(f"SELECT count(*) {found}", *values)

    def catalog(self, scope: Scope) -> list[CatalogRow]:
        test, values = condition(scope)
        sql = f"""SELECT d.id, title, source, uploader, stored, original_name, digest, allow
            FROM documents d JOIN audiences a ON a.id = d.audience WHERE {test} ORDER BY d.id"""
        parsed = cache(json.loads)  # there are few audiences
        return [CatalogRow._make((*fields, parsed(allow))) for *fields, allow in self.rows(sql, *values)]

    def keys(self) -> dict[str, ApiKey]:
        rows = self.rows("SELECT key, value FROM state WHERE key LIKE ?", f"{API_KEY_PREFIX}%")
        return {name.removeprefix(API_KEY_PREFIX): ApiKey(**json.loads(body)) for name, body in rows}

    def key(self, digest: str) -> ApiKey | None:
        fields = self.state(API_KEY_PREFIX + digest)
        return ApiKey(**fields) if fields else None

    def has_had_keys(self) -> bool:
        return self.state(HAS_HAD_API_KEYS) is not None

    def document(self, doc_id: str, scope: Scope) -> Document | None:
        test, values = condition(scope, of_few=True)
        sql = f"""SELECT key, title, metadata, allow, pages FROM documents d JOIN audiences a ON a.id = d.audience
            WHERE d.id = ? AND {test}"""
        rows = self.rows(sql, well_formed(doc_id), *values)
        if not rows:
            return None
        row_id, title, *fields = rows[0]
        blocks = self.rows("SELECT utf8 FROM texts WHERE document = ? ORDER BY block", row_id)
        return Document(doc_id, "".join(_decode(block) for (block,) in blocks), title, *map(json.loads, fields))

    def text(self, doc_id: str, start: int, end: int) -> str:
        sql = """SELECT utf8 FROM documents d JOIN texts ON document = d.key
            WHERE d.id = ? AND block >= ? AND block < ? ORDER BY block"""
        blocks = _blocks(start, end)
        return _cut((_decode(utf8) for (utf8,) in self.rows(sql, doc_id, blocks.start, blocks.stop)), start, end)

    def entry(self, doc_id: str) -> Entry | None:
        rows = self.rows(f"{_ENTRIES} WHERE d.id = ?", well_formed(doc_id))
        return _entry(rows[0]) if rows else None

    def entries(self, source: str | None, under: str = "") -> list[Entry]:
        return [_entry(row) for row in self._rows_under(_ENTRIES, source, under)]

    def brief_entries(self, source: str, under: str = "") -> list[BriefEntry]:
        rows = self._rows_under(_BRIEF_ENTRIES, source, under)
        return [BriefEntry._make((*row[:3], item_from(json.loads(row[3] or "null")), bool(row[4]))) for row in rows]

    def count_entries(self, source: str) -> int:
        return int(self.value("SELECT count(*) FROM documents WHERE source = ?", source))

    def original(self, digest: str) -> bytes | None:
        blocks = self.rows("SELECT data FROM originals WHERE digest = ? ORDER BY block", digest)
        return b"".join(block for (block,) in blocks) if blocks else None

    def chunks(self, doc_id: str) -> list[Chunk]:
        sql = f"SELECT {CHUNK_COLUMNS} FROM {_CHUNKS} WHERE d.id = ? AND generation = {_CURRENT} ORDER BY place"
        return [Chunk(*row) for row in self.rows(sql, doc_id)]

    def hits(self, chunk_ids: Sequence[int], scope: Scope) -> list[Hit]:
        test, values = condition(scope, of_few=True)
        # CROSS JOIN makes the planner start from the few chunks, and not from the many documents in scope.
        sql = f"""SELECT c.id, is_pending, place, d.key, d.id, title, metadata, pages, {CHUNK_COLUMNS}
            FROM chunks c CROSS JOIN documents d WHERE c.id IN ({id_list(chunk_ids)})
            AND d.key = c.document AND {test}"""
        rows = [_HitRow._make((*row[:8], Chunk(*row[8:]))) for row in self.rows(sql, *values)]
        blocks = self._text_blocks(rows)
        pages: dict[int, list[int]] = {}
        hits = []
        for row in rows:
            if row.row_id not in pages:
                pages[row.row_id] = json.loads(row.pages)
            start, end = row.chunk.start, row.chunk.end
            hit = Hit(
                id=row.chunk_id,
                ordinal=row.ordinal,
                chunk=row.chunk,
                text=_cut((blocks[row.row_id, block] for block in _blocks(start, end)), start, end),
                doc_id=row.doc_id,
                title=row.title,
                metadata=json.loads(row.metadata),
                pages=pages[row.row_id],
                is_pending=bool(row.is_pending),
            )
            hits.append(hit)
        return hits

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Vectors]:
        rows = self.rows(f"SELECT key, halves FROM vectors WHERE key IN ({placeholders(keys)})", *keys)
        return {vector_key: np.frombuffer(halves, "<f2").astype(np.float32) for vector_key, halves in rows}

    def pending(self, generation: int, scope: Scope, limit: int) -> list[Hit]:
        test, values = condition(scope, of_few=True)
        sql = f"""SELECT c.id FROM chunks c CROSS JOIN documents d
            WHERE generation = ? AND is_pending = 1 AND d.key = c.document AND {test} ORDER BY c.id LIMIT ?"""
        return self.hits([chunk_id for (chunk_id,) in self.rows(sql, generation, *values, limit)], EVERYTHING)

    def count_pending(self, generation: int, scope: Scope) -> int:
        if scope == EVERYTHING:  # which the index of pending chunks can count alone
            return int(self.value("SELECT count(*) FROM chunks WHERE generation = ? AND is_pending = 1", generation))
        test, values = condition(scope, of_few=True)
        sql = f"""SELECT count(*) FROM chunks c CROSS JOIN documents d
            WHERE generation = ? AND is_pending = 1 AND d.key = c.document AND {test}"""
        return int(self.value(sql, generation, *values))

    def unstaged_ids(self, generation: int) -> list[str]:
        sql = "SELECT id FROM documents WHERE coalesce(staged_for, 0) != ? ORDER BY key"
        return [doc_id for (doc_id,) in self.rows(sql, generation)]

    def _generation(self, *, is_current: bool) -> Generation | None:
        rows = self.rows("SELECT id, recipe FROM generations WHERE is_current = ?", int(is_current))
        if not rows:
            return None
        generation_id, recipe = rows[0]
        fields = json.loads(recipe)
        fields["space"] = Space(**fields["space"])
        return Generation(generation_id, Recipe(**fields))

    def _rows_under(self, select: str, source: str | None, under: str) -> list[Any]:
        """A query's rows for those documents of a source that are at or under an id, which is its first column."""
        test, values = ("IS NULL", []) if source is None else ("= ?", [source])
        if not under:
            return self.rows(f"{select} WHERE source {test}", *values)
        # "0" is the character after "/". Without `|| ''` the planner walks all of the source's documents.
        sql = f"{select} WHERE d.id >= ? AND d.id < ? AND source || '' {test}"
        return [row for row in self.rows(sql, under, f"{under}0", *values) if is_under(row[0], under)]

    def _text_blocks(self, rows: Sequence[_HitRow]) -> dict[tuple[int, int], str]:
        """The blocks of text that these chunks lie in, by their document's row id and their number."""
        if not rows:
            return {}
        # Neighbouring chunks share a block, and one of them is enough to fetch it.
        chunk_in_block = {}
        for row in rows:
            for block in _blocks(row.chunk.start, row.chunk.end):
                chunk_in_block[row.row_id, block] = row.chunk_id
        sql = f"""SELECT t.document, block, utf8 FROM chunks c CROSS JOIN texts t
            WHERE c.id IN ({id_list(set(chunk_in_block.values()))}) AND t.document = c.document
            AND block BETWEEN text_start / {BLOCK_CHARS} AND (text_end - 1) / {BLOCK_CHARS}"""
        return {(row_id, block): _decode(utf8) for row_id, block, utf8 in self.rows(sql)}


def _blocks(start: int, end: int) -> range:
    """The numbers of the blocks that a range of a text lies in."""
    return range(start // BLOCK_CHARS, (end - 1) // BLOCK_CHARS + 1)


def _cut(blocks: Iterable[str], start: int, end: int) -> str:
    """Cut a range out of its blocks, which begin with the one that holds `start`."""
    return "".join(blocks)[start % BLOCK_CHARS :][: end - start]


def _decode(utf8: bytes) -> str:
    return utf8.decode("utf-8", "surrogatepass")


def _entry(row: Sequence[Any]) -> Entry:
    doc_id, source, digest, fingerprint, original_name, original_digest, uploader, *json_columns = row
    *fields, item = json.loads(f"[{','.join(json_columns)}]")  # in one call, as a new rule reads every entry
    original = None if original_digest is None else OriginalRef(original_name, original_digest)
    return Entry(doc_id, source, digest, fingerprint, *fields, item_from(item), original, uploader)  # type: ignore[call-arg]
