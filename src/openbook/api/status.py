"""What a knowledge base holds, as far as a scope may see."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from openbook.config.layers import Layers
from openbook.config.resolver import SettingsResolver
from openbook.config.settings import FIELDS, model_name
from openbook.core.paths import joined
from openbook.core.protocols import Snapshot, Store
from openbook.core.records import Scope, Source
from openbook.indexing.permissions import readers_of
from openbook.text.urls import without_secrets
from openbook.types import Problem, SourceStatus, Status


def status_of(store: Store, config: SettingsResolver, scope: Scope) -> Status:
    """Counts, warnings and settings. Only the owner gets the sources, which name files that a group may not see."""
    is_owner = scope.groups is None
    settings = _settings(config.layers())
    vector_index = store.vector_index_status() if is_owner else None
    warnings = [*config.disagreements(), *config.resolve().warnings]
    with store.read() as snapshot:
        generation = snapshot.generation()
        counts = snapshot.counts(scope)
        if counts.pending:
            warnings.append("Only keyword search finds the pending chunks. `openbook index` embeds them.")
        if snapshot.next_generation():
            warnings.append("A `reindex` is running or was stopped. The same command finishes it.")
        if vector_index and vector_index.error:
            warnings.append(vector_index.error)
        return Status(
            location=store.location,
            documents=counts.documents,
            chunks=counts.chunks,
            pending=counts.pending,
            embedder=asdict(generation.recipe.space) if generation else {},
            warnings=warnings,
            sources=[_source_status(snapshot, source) for source in snapshot.sources().values()] if is_owner else [],
            settings=settings,
            vector_index=vector_index,
        )


def file_of(snapshot: Snapshot, doc_id: str) -> Path | None:
    """The file that a document was read from."""
    entry = snapshot.entry(doc_id)
    if entry is None or entry.source is None:
        return None
    source = snapshot.sources().get(entry.source)
    if source is None or not source.is_local:
        return None
    return Path(source.address, source.path_of(doc_id))


def _source_status(snapshot: Snapshot, source: Source) -> SourceStatus:
    rules, failures = snapshot.rules(source.name), snapshot.failures(source.name)
    ruled = sorted(path for path, rule in rules.items() if rule.allow is not None)
    return SourceStatus(
        name=source.name,
        kind=source.kind,
        path=source.address or None,
        documents=snapshot.count_entries(source.name),
        allow={joined(source.name, path): readers_of(rules, path) for path in ruled},
        last_sync=source.last_sync,
        failed=[Problem(failure.id, failure.reason) for failure in failures if failure.outcome == "failed"],
        skipped=[Problem(failure.id, failure.reason) for failure in failures if failure.outcome == "skipped"],
        error=source.error,
    )


def _settings(layers: Layers) -> dict[str, dict[str, Any]]:
    settings = layers.settings()
    return {name: {"value": _shown(name, getattr(settings, name)), "origin": layers.origin(name)} for name in FIELDS}


def _shown(name: str, value: Any) -> Any:
    """A setting's value as it may be printed: a model by its name, and an address without its secrets."""
    if name == "vector_index" and value:
        return without_secrets(value)
    if isinstance(value, tuple):
        return list(value)
    is_model = "method" in FIELDS[name].metadata
    return model_name(value) if is_model else value
