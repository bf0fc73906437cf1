"""What the derived indexes read from the database: the change log, and the chunks that it names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from openbook.core.records import Vectors
from openbook.stores.sql.scope import id_list
from openbook.stores.sql.snapshot import HAS_VECTOR, SqlSnapshot


class Position(NamedTuple):
    """A point in the change log. The default is its start."""

    seq: int = 0
    stamp: int = 0
    """Random for each transaction, so that a position from another history is not taken for one that is behind."""

    def encode(self) -> str:
        """As a vector database stores it: in text, since a number this large would be rounded."""
        return f"{self.seq} {self.stamp}"

    @classmethod
    def decode(cls, text: str) -> Self:
        seq, stamp = text.split()
        return cls(int(seq), int(stamp))


class ChunkRef(NamedTuple):
    """What an index holds of a chunk: its id, and its document's row id and audience, which it is filtered on."""

    chunk: int
    document: int
    audience: int

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """Read a vector database's record. A missing field is 0, so that `check` finds the record wrong."""
        return cls(*(int(fields.get(name) or 0) for name in cls._fields))


@dataclass(frozen=True)
class Changes:
    """A batch of the log, and the position that it ends at."""

    added: list[ChunkRef]
    """Only chunks that still exist."""
    dropped: list[int]
    position: Position


class Log:
    """One index's share of the log. `target` is "keywords" or "vectors"."""

    def __init__(self, snapshot: SqlSnapshot, generation: int, target: str) -> None:
        self._snapshot = snapshot
        self._generation = generation
        self._target = target

    def head(self) -> Position:
        sql = "SELECT seq, stamp FROM changes WHERE generation = ? AND target = ? ORDER BY seq DESC LIMIT 1"
        rows = self._snapshot.rows(sql, self._generation, self._target)
        return Position(*rows[0]) if rows else Position()

    def holds(self, position: Position) -> bool:
        """Whether the position is in this log, and not from another history."""
        sql = "SELECT 1 FROM changes WHERE seq = ? AND stamp = ? AND generation = ? AND target = ?"
        return position == Position() or bool(self._snapshot.rows(sql, *position, self._generation, self._target))

    def after(self, position: Position, limit: int) -> Changes:
        """The next `limit` changes."""
        sql = """SELECT seq, stamp, is_added, chunk, d.key, d.audience FROM changes
            LEFT JOIN chunks c ON c.id = chunk LEFT JOIN documents d ON d.key = c.document
            WHERE changes.generation = ? AND target = ? AND seq > ? ORDER BY seq LIMIT ?"""
        rows = self._snapshot.rows(sql, self._generation, self._target, position.seq, limit)
        added, dropped = [], []
        for _, _, is_added, chunk, row_id, audience in rows:
            if not is_added:
                dropped.append(chunk)
            elif row_id is not None:
                added.append(ChunkRef(chunk, row_id, audience))
        return Changes(added, dropped, Position(*rows[-1][:2]) if rows else position)

    def count_after(self, position: Position) -> int:
        sql = "SELECT count(*) FROM changes WHERE generation = ? AND target = ? AND seq > ?"
        return int(self._snapshot.value(sql, self._generation, self._target, position.seq))

    def matches(self, held: Iterable[Sequence[int]]) -> bool:
        """Whether these `ChunkRef`s, in any order, are just what an index at the head holds."""
        sql = f"""SELECT c.id, d.key, d.audience FROM chunks c JOIN documents d ON d.key = c.document
            WHERE generation = {self._generation:d} AND {HAS_VECTOR if self._target == "vectors" else "TRUE"}"""
        return _checksum(held) == _checksum(self._snapshot.connection.stream(sql))


def _checksum(refs: Iterable[Sequence[int]]) -> int:
    """A sum that no order changes, so that neither side has to be held in memory."""
    return sum(hash(tuple(ref)) for ref in refs)


def stored_vectors(snapshot: SqlSnapshot, chunk_ids: Sequence[int]) -> tuple[list[int], Vectors]:
    """Those of the chunks that have a vector, in the order given, and their vectors."""
    sql = f"SELECT c.id, halves FROM chunks c JOIN vectors v ON v.key = vector_key WHERE c.id IN ({id_list(chunk_ids)})"
    found = dict(snapshot.rows(sql))
    kept = [chunk for chunk in chunk_ids if chunk in found]
    halves = np.frombuffer(b"".join(found[chunk] for chunk in kept), "<f2")
    return kept, halves.astype(np.float32).reshape(len(kept), -1 if kept else 0)
