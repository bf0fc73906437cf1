"""A scan of a memory-mapped int8 matrix. A large one is scanned by its bits first."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np
from numpy.typing import NDArray

from openbook.core.records import Vectors
from openbook.stores.derived.scanning import bit_similarities, dot_products, highest, quantize, to_bits, weighted_bits
from openbook.stores.sql.log import Changes, ChunkRef, Log, Position, stored_vectors
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.visible import Visible

_ROW = np.dtype([("chunk", "<i8"), ("document", "<i8"), ("audience", "<i4"), ("scale", "<f4")])
_CHUNK_ID = np.dtype("<i8")
_BATCH = 4096
_MOST_WITHOUT_BITS = 1_000_000
_LEAST_RESCORED, _RESCORED_FOR_A_RESULT = 1000, 6
_WEIGHED_FOR_A_RESCORED = 10
_PAUSES_FOR_READERS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class VectorIndex:
    """The index in a folder, as it was when this was opened. Opening it takes no work for each row.

    Its data files only grow. state.json is replaced last and says how much of them counts, so a writer that dies
    leaves a tail that nobody maps and that the next one writes over.
    """

    target = "vectors"
    layout = 1

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        state = json.loads((folder / "state.json").read_bytes())
        self.position = Position(*state["position"])
        self._matrix = self._map("matrix", np.dtype(np.int8), state["rows"], state["dimension"])
        self._rows = self._map("rows", _ROW, state["rows"])
        self._dropped = self._map("dropped", _CHUNK_ID, state["dropped"])
        self._centre: Vectors = np.array(state.get("centre", []), np.float32)
        """Empty until the index is large enough to have bits."""
        bits_shape = state["rows"] if len(self._centre) else 0, -(-len(self._centre) // 8)
        self._bits = self._map("bits", np.dtype(np.uint8), *bits_shape)

    @staticmethod
    def create(folder: Path) -> None:
        _write_state(folder, position=Position(), rows=0, dimension=0, dropped=0)

    def apply(self, changes: Changes, snapshot: SqlSnapshot) -> None:
        """Append a batch of the log, and then commit it by replacing the state."""
        quantized, scales = quantize(stored_vectors(snapshot, [ref.chunk for ref in changes.added])[1])
        rows = np.array([(*ref, scale) for ref, scale in zip(changes.added, scales, strict=True)], _ROW)
        self._append("matrix", self._matrix, quantized)
        self._append("rows", self._rows, rows)
        self._append("dropped", self._dropped, np.array(changes.dropped, _CHUNK_ID))
        centre = self._append_bits(quantized * scales[:, None]) if len(rows) else self._centre
        _write_state(
            self._folder,
            position=changes.position,
            rows=len(self._rows) + len(rows),
            dimension=self._matrix.shape[1] or quantized.shape[1],
            dropped=len(self._dropped) + len(changes.dropped),
            centre=centre.tolist(),
        )

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        """`rows` are those still in the running, and None stands for all."""
        rows = None if visible.is_all else np.flatnonzero(visible.admits(self._rows[visible.field]))
        if not len(self._rows if rows is None else rows):
            return []
        limit = with_margin(limit)
        if len(self._bits):
            rows = self._shortlist(rows, query, max(_LEAST_RESCORED, _RESCORED_FOR_A_RESULT * limit))
            products = dot_products(self._read(rows), query) if len(rows) else np.zeros(0, np.float32)
        else:
            products = _scores(self._matrix, rows, lambda some: dot_products(some, query))
        scores = products * (self._rows["scale"] if rows is None else self._rows["scale"][rows])
        return list(self._rows["chunk"][self._best(rows, scores, limit)].tolist())

    def matches(self, log: Log, snapshot: SqlSnapshot) -> bool:
        """Whether the index holds exactly the chunks that it should, with their stored vectors."""
        alive = np.flatnonzero(~np.isin(self._rows["chunk"], self._dropped))
        batches = np.split(alive, range(_BATCH, len(alive), _BATCH)) if len(alive) else []
        refs = (ref for batch in batches for ref in self._rows[batch][list(ChunkRef._fields)].tolist())
        return log.matches(refs) and all(self._has_stored_vectors(batch, snapshot) for batch in batches)

    def _has_stored_vectors(self, rows: NDArray[np.intp], snapshot: SqlSnapshot) -> bool:
        quantized, scales = quantize(stored_vectors(snapshot, self._rows["chunk"][rows].tolist())[1])
        if len(self._bits) and not np.array_equal(to_bits(quantized * scales[:, None], self._centre), self._bits[rows]):
            return False
        return np.array_equal(quantized, self._read(rows)) and np.allclose(scales, self._rows["scale"][rows])

    def _shortlist(self, rows: NDArray[np.intp] | None, query: Vectors, count: int) -> NDArray[np.intp]:
        """The rows that are worth reading, in the file's order: by a count of their bits, then by weighing those."""
        bits = to_bits(query[None], self._centre)
        counted = _scores(self._bits, rows, lambda some: bit_similarities(some, bits))
        rows = self._best(rows, counted, _WEIGHED_FOR_A_RESCORED * count)
        if len(rows) > count:
            rows = rows[highest(weighted_bits(self._bits[rows], query - self._centre), count)]
        return np.sort(rows)

    def _best(self, rows: NDArray[np.intp] | None, scores: Vectors, count: int) -> NDArray[np.intp]:
        """The rows with the highest scores, less those whose chunks were dropped."""
        taken = count + min(count, len(self._dropped))
        while True:
            best = highest(scores, taken) if rows is None else rows[highest(scores, taken)]
            alive = best[~np.isin(self._rows["chunk"][best], self._dropped)]
            if len(alive) >= count or taken >= len(scores):
                return alive[:count]
            taken *= 4

    def _read(self, rows: NDArray[np.intp]) -> NDArray[np.int8]:
        """Some rows of the matrix. Taken through the map, each would keep the pages around it in this process."""
        with suppress(FileNotFoundError), (self._folder / "matrix").open("rb", buffering=0) as file:
            width, parts = self._matrix.shape[1], []
            if hasattr(os, "posix_fadvise"):  # so that the disk fetches them all at once, and not one after another
                for row in rows.tolist():
                    os.posix_fadvise(file.fileno(), row * width, width, os.POSIX_FADV_WILLNEED)
            for row in rows.tolist():
                file.seek(row * width)
                parts.append(file.read(width))
            return np.frombuffer(b"".join(parts), np.int8).reshape(len(rows), width)
        return np.asarray(self._matrix[rows])  # a rebuild has just deleted the file

    def _append_bits(self, new: Vectors) -> Vectors:
        """Write the new rows' bits, and the old rows' too if the index has just become large. Returns the centre."""
        centre, parts = self._centre, []
        if not len(centre):
            if len(self._rows) < _MOST_WITHOUT_BITS:
                return centre
            centre = np.mean([batch.mean(axis=0) for batch in self._in_batches()], axis=0)
            parts = [to_bits(batch, centre) for batch in self._in_batches()]
        self._append("bits", self._bits, np.concatenate([*parts, to_bits(new, centre)]))
        return centre

    def _in_batches(self) -> Iterator[Vectors]:
        for start in range(0, len(self._rows), _BATCH):
            yield self._matrix[start : start + _BATCH] * self._rows["scale"][start : start + _BATCH, None]

    def _map(self, name: str, dtype: np.dtype[Any], *shape: int) -> NDArray[Any]:
        if not shape[0]:  # an empty file cannot be mapped
            return np.empty(shape, dtype)
        return np.asarray(np.memmap(self._folder / name, dtype, "r", shape=shape))

    def _append(self, name: str, mapped: NDArray[Any], more: NDArray[Any]) -> None:
        if more.size:
            (self._folder / name).touch()
            with (self._folder / name).open("r+b") as file:
                file.seek(mapped.nbytes)
                file.write(more.tobytes())
                file.flush()
                os.fsync(file.fileno())


def with_margin(limit: int) -> int:
    """How many to take from an index whose scores are rough, or that may hold dropped chunks."""
    return limit + max(40, limit // 2)


def _scores(matrix: NDArray[Any], rows: NDArray[np.intp] | None, scan: Callable[[NDArray[Any]], Vectors]) -> Vectors:
    """The scores of these rows, or of all."""
    if rows is None:
        return scan(matrix)
    is_few = len(rows) < len(matrix) // 5  # copying them out beats scanning all
    return scan(matrix.take(rows, axis=0)) if is_few else scan(matrix)[rows]


def _write_state(folder: Path, **state: Any) -> None:
    draft = folder / "state.draft"
    draft.write_text(json.dumps(state), encoding="ascii")
    for pause in _PAUSES_FOR_READERS:
        try:
            draft.replace(folder / "state.json")
            return
        except PermissionError:  # Windows refuses while a search or a virus scanner has either file open
            sleep(pause)
    draft.replace(folder / "state.json")
