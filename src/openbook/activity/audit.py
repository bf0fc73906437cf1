"""The audit log: turns writes and changes of access into events, and gives them out without what is out of view."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from openbook.activity.answers import documents_in
from openbook.core.activity import AuditEvent, Json
from openbook.core.protocols import Store
from openbook.core.records import EVERYTHING, CatalogRow, Rule, Scope, Source
from openbook.errors import StoreError
from openbook.types import Report

_MOST_NAMED = 100
"""A call that writes more documents than this is logged by its counts."""


class Auditor:
    """Logs what one indexing call does. By then that is done, so a log that cannot be written is a warning."""

    def __init__(self, store: Store, actor: str | None, report: Report) -> None:
        self._store, self._actor, self._report = store, actor, report

    @contextmanager
    def writing(self, doc_ids: Sequence[str] | None) -> Iterator[None]:
        """Log what the block does to these documents, even if it then fails. None is for ids that are not known."""
        if doc_ids is not None and len(doc_ids) > _MOST_NAMED:
            doc_ids = None
        before = self._documents(doc_ids)
        try:
            yield
        finally:
            report = self._report
            if doc_ids is None:
                self.counts("changed_documents", "", len(report.added), len(report.updated), len(report.removed))
            else:
                after, changed = self._documents(doc_ids), {*report.added, *report.updated, *report.removed}
                changes = ((before.get(doc_id), after.get(doc_id)) for doc_id in doc_ids if doc_id in changed)
                self._put(event for old, new in changes for event in self._document_events(old, new))

    def counts(self, action: str, subject: str, added: int, updated: int, removed: int) -> None:
        """Log a change of many documents, unless there was none."""
        if added or updated or removed:
            self.log(action, subject, {"added": added, "updated": updated, "removed": removed})

    def rules(self, source: Source, before: Mapping[str, Rule], after: Mapping[str, Rule]) -> None:
        """Log each path of a source whose rule now allows other groups."""
        events = []
        for path in sorted(before.keys() | after.keys()):
            old, new = before.get(path, Rule()).allow, after.get(path, Rule()).allow
            if old != new:
                action = "removed_rule" if new is None else "changed_access"
                details = {"allow": old} if new is None else {"allow": new, "before": old}
                events.append(AuditEvent(self._actor, action, source.id_of(path) or source.name, details))
        self._put(events)

    def log(self, action: str, subject: str, details: Json | None = None) -> None:
        self._put([AuditEvent(self._actor, action, subject, details or {})])

    def _documents(self, doc_ids: Sequence[str] | None) -> dict[str, CatalogRow]:
        if not doc_ids or not self._store.exists():
            return {}
        with self._store.read() as snapshot:
            return documents_in(snapshot, EVERYTHING, doc_ids)

    def _document_events(self, old: CatalogRow | None, new: CatalogRow | None) -> Iterator[AuditEvent]:
        if old and new:
            if old.allow != new.allow:
                yield AuditEvent(self._actor, "changed_access", new.id, {"allow": new.allow, "before": old.allow})
            if old.allow == new.allow or old.digest != new.digest:
                yield AuditEvent(self._actor, "replaced", new.id, {"allow": new.allow})
        elif row := old or new:
            yield AuditEvent(self._actor, "added" if new else "removed", row.id, {"allow": row.allow})

    def _put(self, events: Iterable[AuditEvent]) -> None:
        if not (listed := list(events)):
            return
        try:
            with self._store.activity(writes=True) as activity:
                activity.put_events(listed)
        except StoreError as error:
            self._report.warnings.append(f"This change is missing from the audit log. {error}")


def logged_name(source: Source | None) -> str:
    """A source's name for the log. One that is a single file is named by that file, which not every admin may see."""
    return source.name if source and source.kind != "file" else ""


def audit_log(store: Store, scope: Scope, offset: int, limit: int) -> list[Json]:
    """Events, the newest first. A file's name says much, so the `subject` of one that is out of view is None."""
    with store.activity() as activity:
        events = activity.events(offset, limit)
    allow_now = last_audiences(store, {event.subject for event in events if "allow" in event.details})

    def is_in_view(event: AuditEvent) -> bool:
        return "allow" not in event.details or all(
            map(scope.admits, (event.details["allow"], allow_now[event.subject]))
        )

    return [
        {
            "time": event.happened,
            "actor": event.actor,
            "action": event.action,
            "subject": event.subject if is_in_view(event) else None,
            "details": event.details,
        }
        for event in events
    ]


def last_audiences(store: Store, subjects: Collection[str]) -> dict[str, list[str]]:
    """Who may see each of these documents. For one that is gone, or a rule's path, the last that the log knows."""
    with store.activity() as activity:
        history = sorted(activity.events_about(subjects), key=lambda event: event.happened)
    logged = {event.subject: event.details["allow"] for event in history if "allow" in event.details}
    with store.read() as snapshot:
        return logged | {doc_id: row.allow for doc_id, row in documents_in(snapshot, EVERYTHING, subjects).items()}
