"""Spares an outside vector index a long list of documents."""

from openbook.core.records import Vectors
from openbook.stores.derived.searcher import Nearest
from openbook.stores.sql.scope import id_list
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.visible import Visible


class Sifted:
    """Under a broad filter, asks the index for more chunks with no filter, and keeps those in view."""

    def __init__(self, index: Nearest) -> None:
        self._index = index

    def nearest(self, query: Vectors, visible: Visible, limit: int, snapshot: SqlSnapshot) -> list[int]:
        for wider in visible.wider_limits(limit):
            found = self._index.nearest(query, Visible(), wider, snapshot)
            rows = snapshot.rows(f"SELECT id, document FROM chunks WHERE id IN ({id_list(found)})")
            is_visible = visible.admits([document for _, document in rows])
            if is_visible.sum() >= limit:
                return [chunk for (chunk, _), is_kept in zip(rows, is_visible, strict=True) if is_kept]
        return self._index.nearest(query, visible, limit, snapshot)
