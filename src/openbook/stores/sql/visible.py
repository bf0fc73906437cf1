"""A scope in the numbers that the indexes hold."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Ids: TypeAlias = Sequence[int] | NDArray[Any]


class Visible:
    """Some audiences or some documents, as a bitmap. By default, everything.

    `share` is the part of all the documents that `documents` are.
    """

    def __init__(self, *, audiences: _Ids | None = None, documents: _Ids | None = None, share: float = 0.0) -> None:
        self.field = "audience" if documents is None else "document"
        """The field of a `ChunkRef` that is filtered on."""
        allowed = audiences if documents is None else documents
        self.is_all = allowed is None
        ids = np.array([] if allowed is None else allowed, np.int64)
        self._bitmap = np.zeros(ids.max(initial=0) + 2, bool)  # larger values are clipped to the last, False
        self._bitmap[ids] = True
        self._count, self._share = len(ids), share

    @property
    def is_empty(self) -> bool:
        return not self.is_all and not self._count

    @property
    def bytes(self) -> int:
        return self._bitmap.nbytes

    def with_documents(self, more: Sequence[int]) -> "Visible":
        return Visible(documents=np.append(np.flatnonzero(self._bitmap), more), share=self._share) if more else self

    def admits(self, values: _Ids) -> NDArray[np.bool_]:
        """Which of these values of the field are allowed."""
        return self._bitmap.take(np.asarray(values, np.int64), mode="clip")

    def wider_limits(self, limit: int) -> list[int]:
        """How many unfiltered results to sift, in turn, while that costs less than sending an index the list."""
        if not self._share:
            return []
        enough = math.ceil(1.5 * (limit + 10) / self._share)
        return [wider for wider in (enough, 8 * enough) if wider < self._count]

    def filters(self) -> list[tuple[str, list[int]]]:
        """The field that is filtered on, if there is one, and its allowed values."""
        return [] if self.is_all else [(self.field, np.flatnonzero(self._bitmap).tolist())]

    def in_parts(self, most: int) -> list[tuple[str, list[int]]]:
        """Cut the filter into parts of `most` values, for a service that bounds a filter's length."""
        parts = []
        for field, allowed in self.filters():
            parts += [(field, allowed[at : at + most]) for at in range(0, len(allowed), most)]
        return parts
