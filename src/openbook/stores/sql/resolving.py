"""Works out which documents a scope has once, and after that looks only at those that are new.

New text gets a new row id, and none is used again. So a row id stays in or out of a scope until a document is
relabelled. One that was removed may stay in, as the indexes have dropped its chunks.
"""

from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from openbook.core.records import Scope
from openbook.stores.sql.log import Log, Position
from openbook.stores.sql.scope import condition
from openbook.stores.sql.snapshot import RELABELLED, SqlSnapshot
from openbook.stores.sql.visible import Visible

_FEW = 100  # documents, whose list is always short enough to send
_CACHED_BYTES = 64 * 2**20
_LEAST_BYTES = 2**16  # so that small ones are bounded in number too
_MOST_GROWTH = 1.1  # of the row ids. Past it, the share of the documents that match is counted again


class _Resolved(NamedTuple):
    visible: Visible
    position: Position
    """Tells a later commit from one of another history, such as a restored backup's."""
    last_row: int
    last_row_at_first: int


class ResolvedScopes:
    """The scopes that were searched in lately."""

    def __init__(self) -> None:
        self._cache: LRUCache[str, _Resolved] = LRUCache(
            _CACHED_BYTES, lambda resolved: min(_CACHED_BYTES, max(_LEAST_BYTES, resolved.visible.bytes))
        )
        self._lock = Lock()

    def resolve(self, snapshot: SqlSnapshot, scope: Scope) -> Visible:
        """To documents if it has a `where`, and else to audiences."""
        audiences = None if scope.groups is None else snapshot.audiences(scope.groups)
        if scope.where is None:
            return Visible(audiences=audiences)
        generation = snapshot.generation()
        assert generation is not None
        log = Log(snapshot, generation.id, "keywords")
        last_row = snapshot.value("SELECT coalesce(max(document), 0) FROM chunks")
        key = repr((snapshot.state(RELABELLED), audiences, scope.where))  # to ==, True is 1
        with self._lock:
            old = self._cache.get(key)
        if old and last_row <= _MOST_GROWTH * old.last_row_at_first and log.holds(old.position):
            visible = old.visible.with_documents(_matching_after(snapshot, scope, old.last_row))
            resolved = _Resolved(visible, log.head(), last_row, old.last_row_at_first)
        else:
            resolved = _Resolved(_matching(snapshot, scope), log.head(), last_row, last_row)
        with self._lock:
            self._cache[key] = resolved
        return resolved.visible


def _matching(snapshot: SqlSnapshot, scope: Scope) -> Visible:
    test, values = condition(scope)
    documents = [row_id for (row_id,) in snapshot.rows(f"SELECT key FROM documents d WHERE {test}", *values)]
    share = len(documents) / snapshot.value("SELECT count(*) FROM documents") if len(documents) > _FEW else 0.0
    return Visible(documents=documents, share=share)


def _matching_after(snapshot: SqlSnapshot, scope: Scope, last_row: int) -> list[int]:
    test, values = condition(scope, of_few=True)
    rows = snapshot.rows(f"SELECT key FROM documents d WHERE d.key > ? AND {test}", last_row, *values)
    return [row_id for (row_id,) in rows]
