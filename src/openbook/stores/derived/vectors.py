"""An exact scan of a memory-mapped int8 matrix."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from openbook.core.cpu import usable_cores
from openbook.core.records import Vectors
from openbook.stores.sql.log import Changes, ChunkRef, Position, Visible, stored_vectors
from openbook.stores.sql.snapshot import SqlSnapshot

_ROW = np.dtype([("chunk", "<i8"), ("document", "<i8"), ("audience", "<i4"), ("scale", "<f4")])
_CHUNK_ID = np.dtype("<i8")
_BATCH = 4096
_ROWS_FOR_A_THREAD = 100_000
_PAUSES_FOR_READERS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class VectorIndex:
    """The index in a folder, as it was when this was opened.

    Its three data files only grow. state.json is replaced last and says how much of them counts, so a writer that
    dies leaves a tail that nobody maps and that the next one writes over.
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
        self._columns: dict[str, NDArray[Any]] = {}

    @cached_property
    def _is_alive(self) -> NDArray[np.bool_]:
        return ~np.isin(self._rows["chunk"], self._dropped)

    @staticmethod
    def create(folder: Path) -> None:
        _write_state(folder, position=Position(), rows=0, dimension=0, dropped=0)

    def apply(self, changes: Changes, snapshot: SqlSnapshot) -> None:
        """Append a batch of the log, and then commit it by replacing the state."""
        quantized, scales = _quantize(stored_vectors(snapshot, [ref.chunk for ref in changes.added])[1])
        rows = np.array([(*ref, scale) for ref, scale in zip(changes.added, scales, strict=True)], _ROW)
        self._append("matrix", self._matrix, quantized)
        self._append("rows", self._rows, rows)
        self._append("dropped", self._dropped, np.array(changes.dropped, _CHUNK_ID))
        _write_state(
            self._folder,
            position=changes.position,
            rows=len(self._rows) + len(rows),
            dimension=self._matrix.shape[1] or quantized.shape[1],
            dropped=len(self._dropped) + len(changes.dropped),
        )

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        limit = with_margin(limit)
        is_candidate = self._is_alive
        for column, allowed in visible.filters():
            is_allowed = np.zeros(max(allowed, default=0) + 2, bool)  # larger values are clipped to the last, False
            is_allowed[allowed] = True
            is_candidate = is_candidate & is_allowed.take(self._column(column), mode="clip")
        rows = np.flatnonzero(is_candidate)
        if len(rows) > limit:
            rows = rows[_highest(self._rough_scores(query, rows), limit)]
        return list(self._rows["chunk"][rows].tolist())

    def matches(self, expected: list[ChunkRef], snapshot: SqlSnapshot) -> bool:
        """Whether the index holds exactly these chunks, with their stored vectors."""
        alive = np.flatnonzero(self._is_alive)
        if sorted(self._rows[alive][list(ChunkRef._fields)].tolist()) != expected:
            return False
        for start in range(0, len(alive), _BATCH):
            batch = alive[start : start + _BATCH]
            quantized, scales = _quantize(stored_vectors(snapshot, self._rows["chunk"][batch].tolist())[1])
            if not (np.array_equal(quantized, self._matrix[batch]) and np.allclose(scales, self._rows["scale"][batch])):
                return False
        return True

    def _rough_scores(self, query: Vectors, rows: NDArray[np.intp]) -> Vectors:
        quantized, _ = _quantize(query[None])
        if len(rows) < len(self._rows) // 5:  # copying a few rows out beats scanning all of them
            products = _dot(self._matrix[rows], quantized)
            return np.asarray(products * self._column("scale")[rows])
        scores = _dot(self._matrix, quantized) * self._column("scale")
        return np.asarray(scores if len(rows) == len(scores) else scores[rows])

    def _column(self, name: str) -> NDArray[Any]:
        """A packed copy of one field of the rows, which is several times quicker to scan."""
        if name not in self._columns:
            self._columns[name] = np.ascontiguousarray(self._rows[name])
        return self._columns[name]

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


def _highest(scores: Vectors, count: int) -> NDArray[np.intp]:
    """The indexes of the `count` highest scores. A sample's best set a floor, which spares partitioning them all."""
    sample = scores[:: max(1, len(scores) // (200 * count))]
    above = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    return above[np.argpartition(scores[above], -count)[-count:]]


def _quantize(vectors: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    """Round each vector to int8, and return them with the scale of each."""
    scales = np.abs(vectors).max(axis=1, initial=1e-12) / np.float32(127)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def _dot(matrix: NDArray[np.int8], query: NDArray[np.int8]) -> Vectors:
    def scan(rows: NDArray[np.int8]) -> Vectors:
        return np.asarray(simsimd.cdist(rows, query, metric="dot", out_dtype="float32")).ravel()

    parts = len(matrix) // _ROWS_FOR_A_THREAD
    if parts < 2 or (parts := min(usable_cores(), parts)) < 2:
        return scan(matrix)
    with ThreadPoolExecutor(parts) as threads:
        return np.concatenate(list(threads.map(scan, np.array_split(matrix, parts))))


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
