"""Keeps the change log in proportion to what is stored, however often documents change."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openbook.stores.sql.transaction import SqlTransaction

TRIMMED = "log trimmed"
"""In the `state` table: the log has forgotten chunks that the indexes' files may still hold."""
_NEXT_LOOK = "next trim"
_KEPT = 20_000
"""An index that is at most this many changes behind goes on from where it is."""


def trim_log(tx: SqlTransaction, stamp: int) -> None:
    """Forget the old changes of chunks that are gone. It looks only when the log may have doubled."""
    last = tx.value("SELECT coalesce(max(seq), 0) FROM changes")
    if last < (tx.state(_NEXT_LOOK) or 4 * _KEPT):
        return
    for generation in tx.live_generations():
        for target in ("keywords", "vectors"):
            _trim(tx, generation.id, target, stamp)
    tx.put_state(_NEXT_LOOK, last + max(_KEPT, tx.value("SELECT count(*) FROM changes")))


def _trim(tx: SqlTransaction, generation: int, target: str, stamp: int) -> None:
    own = "generation = ? AND target = ?"
    newest = tx.value(
        f"SELECT seq FROM changes WHERE {own} ORDER BY seq DESC LIMIT 1 OFFSET ?", generation, target, _KEPT
    )
    if newest is None:
        return
    old, values = f"{own} AND seq < ?", (generation, target, newest)
    [(changes, dropped)] = tx.rows(f"SELECT count(*), count(nullif(is_added, 1)) FROM changes WHERE {old}", *values)
    if 8 * dropped <= changes:
        return
    gone = f"SELECT chunk FROM changes WHERE {old} AND is_added = 0"
    tx.rows(f"DELETE FROM changes WHERE {old} AND chunk IN ({gone})", *values, *values)
    # An index that stands among these would never hear of those drops. A stamp that it lacks makes it start again.
    tx.rows(f"UPDATE changes SET stamp = ? WHERE {old}", stamp, *values)
    tx.put_state(TRIMMED, True)
