"""Erases the saved answers that are hidden, so that compaction leaves no removed text behind."""

from collections.abc import Sequence
from dataclasses import replace

from openbook.activity import answers
from openbook.core.activity import Json
from openbook.core.protocols import Store
from openbook.core.records import Scope

_BATCH = 500


def erase_hidden_answers(store: Store) -> None:
    """Erase each turn's answer that its asker's groups of the time may no longer see, and complaints' that are gone."""

    def is_hidden(saved: Json, groups: Sequence[str] | None) -> bool:
        scope = Scope(None if groups is None else tuple(groups))
        with store.read() as snapshot:
            return answers.restore(saved, snapshot, scope) is None

    last_id = ""
    while batch := _saved_answers(store, last_id):
        last_id = max(batch)
        if hidden := [turn_id for turn_id, saved in batch.items() if is_hidden(saved, saved["groups"])]:
            with store.activity(writes=True) as activity:
                activity.erase_answers(hidden)
    with store.activity() as activity:
        complaints = activity.complaints()
    for complaint in complaints:
        if complaint.body["given"] and is_hidden(complaint.body["given"], None):
            with store.activity(writes=True) as activity:
                activity.put_complaint(replace(complaint, body=complaint.body | {"given": None}))


def _saved_answers(store: Store, after: str) -> dict[str, Json]:
    with store.activity() as activity:
        return activity.saved_answers(after, _BATCH)
