"""A snapshot of the database, with the searches of its derived indexes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from openbook.core.records import Hit, Scope, Vectors
from openbook.errors import StoreError
from openbook.stores.derived.follower import INDEX_ERRORS
from openbook.stores.derived.keywords import KeywordIndex
from openbook.stores.sql.connection import Connection
from openbook.stores.sql.log import stored_vectors
from openbook.stores.sql.resolving import ResolvedScopes
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.visible import Visible


class Nearest(Protocol):
    """A vector index, as a search sees it."""

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        """Chunks that include the `limit` nearest, as far as it can tell, in any order."""


class SqlSearcher(SqlSnapshot):
    """The `Searcher` of both databases."""

    def __init__(
        self, connection: Connection, keywords: KeywordIndex, vectors: Nearest, scopes: ResolvedScopes
    ) -> None:
        super().__init__(connection)
        self._keywords, self._vectors, self._scopes = keywords, vectors, scopes
        self._visible: dict[Scope, Visible] = {}

    def search_keywords(self, query: str, scope: Scope, limit: int) -> dict[int, float]:
        with translate_index_errors():
            return self._keywords.search(query, self._resolve(scope), limit)

    def search_names(self, name: str, scope: Scope, limit: int) -> dict[int, float]:
        with translate_index_errors():
            return self._keywords.search_names(name, self._resolve(scope), limit)

    def search_definitions(self, query: str, scope: Scope, limit: int) -> dict[int, float]:
        with translate_index_errors():
            return self._keywords.search_definitions(query, self._resolve(scope), limit)

    def hits_in_range(self, doc_id: str, start: int, end: int, scope: Scope) -> list[Hit]:
        sql = """SELECT c.id FROM chunks c JOIN documents d ON d.key = c.document
            JOIN generations g ON g.id = c.generation
            WHERE d.id = ? AND g.is_current = 1 AND text_start < ? AND text_end > ?"""
        chunk_ids = [chunk_id for (chunk_id,) in self.rows(sql, doc_id, end, start)]
        return sorted(self.hits(chunk_ids, scope), key=lambda hit: hit.ordinal)

    def idf(self, stems: Sequence[str]) -> dict[str, float]:
        with translate_index_errors():
            return self._keywords.idf(stems)

    def search_vectors(self, query: Vectors, scope: Scope, limit: int) -> dict[int, float]:
        """Score the index's shortlist by the stored vectors, so that every index ranks alike."""
        with translate_index_errors():
            shortlist = self._vectors.nearest(query, self._resolve(scope), limit, self)
        chunks, vectors = stored_vectors(self, sorted(set(shortlist)))
        if not chunks:
            return {}
        scores = vectors @ query
        return {chunks[row]: float(scores[row]) for row in np.argsort(-scores, kind="stable")[:limit]}

    def _resolve(self, scope: Scope) -> Visible:
        if scope not in self._visible:
            self._visible[scope] = self._scopes.resolve(self, scope)
        return self._visible[scope]


@contextmanager
def translate_index_errors() -> Iterator[None]:
    """Turn what a damaged or unwritable index raises into a `StoreError` with a remedy."""
    try:
        yield
    except INDEX_ERRORS as error:
        raise StoreError(
            f"A search index cannot be used ({error}). No document is lost: make sure that the disk has room and "
            "can be written, then run `openbook check --rebuild`."
        ) from error
