"""What the store knows of a source when a sync starts."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from openbook.core.paths import is_under, lineage
from openbook.core.protocols import Store
from openbook.core.records import BriefEntry, Failure, Rule, Source

if TYPE_CHECKING:
    from openbook.indexing.reading import ItemReader


@dataclass
class Known:
    """A source as of one commit. `entries` and `failures` are by id, and only those under `inside`."""

    source: Source
    inside: str = ""
    stored: Source | None = None
    """The source as it is stored, which a new one is not."""
    cursor: str | None = None
    rules: dict[str, Rule] = field(default_factory=dict)
    entries: dict[str, BriefEntry] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)
    documents: int = 0
    """How many the whole source has."""

    @classmethod
    def read(cls, store: Store, source: Source, inside: str) -> Known:
        if not store.exists():
            return cls(source, inside)
        name, under = source.name, source.id_of(inside) if inside else ""
        with store.read() as snapshot:
            stored = snapshot.sources().get(name)
            return cls(
                source,
                inside,
                stored,
                cursor=snapshot.cursor(name) if stored and stored.address == source.address else None,
                rules=snapshot.rules(name),
                entries={entry.id: entry for entry in snapshot.brief_entries(name, under)},
                failures={failure.id: failure for failure in snapshot.failures(name) if is_under(failure.id, under)},
                folders=snapshot.folders(name),
                groups=snapshot.group_names(name),
                documents=snapshot.count_entries(name),
            )

    @cached_property
    def has_inner_rules(self) -> bool:
        """Whether it matters where in the source a file lies."""
        return any(self.rules) or self._excludes_by_path

    def is_under_inner_rule(self, path: str) -> bool:
        return self._excludes_by_path or any(step in self.rules for step in lineage(path)[1:])

    @cached_property
    def _excludes_by_path(self) -> bool:
        return any("/" in pattern.strip("/") for pattern in self.rules.get("", Rule()).exclude or [])

    def file_ids(self, reader: ItemReader) -> set[str]:
        """The ids of the files that were indexed, and of those that could be but were left out."""
        left_out = (doc_id for doc_id, f in self.failures.items() if f.item and reader.fingerprint(f.item) is not None)
        return {*self.entries, *left_out}


def stored_sources(store: Store) -> dict[str, Source]:
    """The sources by name. A knowledge base that does not exist yet has none."""
    if not store.exists():
        return {}
    with store.read() as snapshot:
        return snapshot.sources()
