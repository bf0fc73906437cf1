"""The sources as an admin is shown them, who may not see every document."""

from dataclasses import dataclass

from openbook.core.protocols import Snapshot
from openbook.core.records import NOBODY, Failure, Rule, Scope, Source
from openbook.indexing.permissions import readers_of
from openbook.text.urls import without_secrets
from openbook.types import Problem

_MOST_LISTED = 500


@dataclass(frozen=True)
class SourceState:
    name: str
    kind: str
    address: str | None
    """None for one that only its own program can sync."""
    documents: int
    last_sync: str | None
    error: str | None
    failed: list[Problem]
    skipped: list[Problem]
    unlisted: int
    """How many more files were left out: those that are out of view, or past the end of a list."""


def source_states(snapshot: Snapshot, scope: Scope) -> list[SourceState]:
    """Each source. One that is a single file is named by that file, and so is left out if that is out of view."""
    states = []
    for source in snapshot.sources().values():
        rules, failures = snapshot.rules(source.name), snapshot.failures(source.name)
        if source.kind == "file" and not _is_in_view(
            snapshot, scope, source, rules, Failure(source.name, "failed", "")
        ):
            continue
        in_view = [failure for failure in failures if _is_in_view(snapshot, scope, source, rules, failure)]
        failed, skipped = (
            [Problem(failure.id, failure.reason) for failure in in_view if failure.outcome == outcome][:_MOST_LISTED]
            for outcome in ("failed", "skipped")
        )
        state = SourceState(
            name=source.name,
            kind=source.kind,
            address=without_secrets(source.address) or None,
            documents=snapshot.count_entries(source.name),
            last_sync=source.last_sync,
            error=source.error,
            failed=failed,
            skipped=skipped,
            unlisted=len(failures) - len(failed) - len(skipped),
        )
        states.append(state)
    return states


def _is_in_view(snapshot: Snapshot, scope: Scope, source: Source, rules: dict[str, Rule], failure: Failure) -> bool:
    """Whether the scope may see a file that was left out: its last version, or else the file if it had been read."""
    if entry := snapshot.entry(failure.id):
        return scope.admits(entry.allow)
    item = failure.item
    own = (list(item.allow) or [NOBODY]) if item and item.allow is not None else None
    # Without its listing, nothing says who may see a hosted file.
    is_unknown = item.permissions_error is not None if item else not source.is_local
    return scope.admits(readers_of(rules, source.path_of(failure.id), own, is_own_outdated=is_unknown))
