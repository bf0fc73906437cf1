"""Rough scores for many vectors at once: by a byte for each dimension, or by a bit."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np
import simsimd
from numpy.typing import NDArray

from openbook.core.cpu import usable_cores
from openbook.core.records import Vectors

_ROWS_IN_A_BLOCK = 100_000


def quantize(vectors: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    """Round each vector to int8, and return them with the scale of each."""
    scales = np.abs(vectors).max(axis=1, initial=1e-12) / np.float32(127)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def to_bits(vectors: Vectors, centre: Vectors) -> NDArray[np.uint8]:
    """On which side of the centre each value lies. Plain signs are much the same in all of an embedder's vectors."""
    return np.packbits(vectors > centre, axis=1)


def dot_products(matrix: NDArray[np.int8], query: Vectors) -> Vectors:
    return _scan(matrix, quantize(query[None])[0], "dot", "int8")


def bit_similarities(matrix: NDArray[np.uint8], query: NDArray[np.uint8]) -> Vectors:
    """How many bits agree, which is the Hamming distance to the query's opposite."""
    return _scan(matrix, ~query, "hamming", "bin8")


def weighted_bits(matrix: NDArray[np.uint8], query: Vectors) -> Vectors:
    """Each bit counts by the query's value there: much nearer to the cosine than a count, and slower."""
    return dot_products(np.unpackbits(matrix, axis=1, count=len(query)).view(np.int8), query)


def highest(scores: Vectors, count: int) -> NDArray[np.intp]:
    """The indexes of the `count` highest scores, the highest first."""
    if count >= len(scores):
        return np.argsort(-scores)
    # A sample's best set a floor, which spares partitioning them all. The second try is sure to be low enough.
    step = max(1, int((len(scores) / count) ** 0.5))
    for rank in (min(count, 2 * count // step + 20), count):
        above = np.flatnonzero(scores >= np.partition(scores[::step], -rank)[-rank])
        if len(above) >= count:
            break
    best = above[np.argpartition(scores[above], -count)[-count:]]
    return best[np.argsort(-scores[best])]


def _scan(
    matrix: NDArray[Any], query: NDArray[Any], metric: Literal["dot", "hamming"], dtype: Literal["int8", "bin8"]
) -> Vectors:
    scores = np.empty(len(matrix), np.float32)

    def scan(block: slice) -> None:
        # Never pass `out`: simsimd 6.5 then loses a reference to None with each call, until Python 3.11 aborts.
        found = simsimd.cdist(matrix[block], query, metric=metric, dtype=dtype, out_dtype="float32")
        scores[block] = np.asarray(found).ravel()

    blocks = [slice(start, start + _ROWS_IN_A_BLOCK) for start in range(0, len(matrix), _ROWS_IN_A_BLOCK)]
    if len(blocks) > 1:
        with ThreadPoolExecutor(usable_cores()) as threads:
            list(threads.map(scan, blocks))
    elif blocks:
        scan(blocks[0])
    return scores
