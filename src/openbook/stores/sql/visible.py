"""A scope in the numbers that the indexes hold. It is worked out once for each revision of the database."""

import math
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from openbook.core.records import Scope
from openbook.stores.sql.scope import condition
from openbook.stores.sql.snapshot import SqlSnapshot

_FEW = 100  # documents, whose list is always short enough to send
_CACHED_BYTES = 64 * 2**20
_LEAST_BYTES = 2**16  # so that small ones are bounded in number too


class Visible:
    """Some audiences or some documents, as a bitmap. By default, everything.

    `share` is the part of all the documents that `documents` are.
    """

    def __init__(
        self, *, audiences: Sequence[int] | None = None, documents: Sequence[int] | None = None, share: float = 0.0
    ) -> None:
        self.field = "audience" if documents is None else "document"
        """The field of a `ChunkRef` that is filtered on."""
        allowed = audiences if documents is None else documents
        self.is_all = allowed is None
        ids = np.array(allowed or [], np.int64)
        self._bitmap = np.zeros(ids.max(initial=0) + 2, bool)  # larger values are clipped to the last, False
        self._bitmap[ids] = True
        self._count, self._share = len(ids), share

    @property
    def is_empty(self) -> bool:
        return not self.is_all and not self._count

    @property
    def bytes(self) -> int:
        return self._bitmap.nbytes

    def admits(self, values: Sequence[int] | NDArray[Any]) -> NDArray[np.bool_]:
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


class ResolvedScopes:
    """The scopes that were searched in lately."""

    def __init__(self) -> None:
        self._cache: LRUCache[tuple[str, str], Visible] = LRUCache(
            _CACHED_BYTES, lambda visible: min(_CACHED_BYTES, max(_LEAST_BYTES, visible.bytes))
        )
        self._lock = Lock()

    def resolve(self, snapshot: SqlSnapshot, scope: Scope) -> Visible:
        """To documents if it has a `where`, and else to audiences."""
        audiences = None if scope.groups is None else snapshot.audiences(scope.groups)
        if scope.where is None:
            return Visible(audiences=audiences)
        key = snapshot.revision(), repr((audiences, scope.where))  # to ==, True is 1
        with self._lock:
            visible = self._cache.get(key)
        if visible is None:
            visible = _matching(snapshot, scope)
            with self._lock:
                self._cache[key] = visible
        return visible


def _matching(snapshot: SqlSnapshot, scope: Scope) -> Visible:
    test, values = condition(scope)
    documents = [row_id for (row_id,) in snapshot.rows(f"SELECT key FROM documents d WHERE {test}", *values)]
    share = len(documents) / snapshot.value("SELECT count(*) FROM documents") if len(documents) > _FEW else 0.0
    return Visible(documents=documents, share=share)
