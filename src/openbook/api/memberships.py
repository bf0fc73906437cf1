"""Finds the groups of hosted sources that a caller is in, at the time of each call."""

from collections.abc import Sequence

from openbook.api.engine import Engine
from openbook.core.records import Scope
from openbook.core.validation import principal


def scope_of(engine: Engine, groups: Sequence[str] | None) -> Scope:
    """What a caller with these groups may see. None is the owner."""
    if groups is None:
        return Scope()
    names = {*groups, *map(principal, groups)}
    for group, aliases in (engine.config.named.settings().group_aliases or {}).items():
        if not names.isdisjoint(map(principal, aliases)):
            names.add(principal(group))
    if names and engine.store.exists():
        with engine.store.read() as snapshot:
            names = snapshot.memberships(names)
    return Scope(tuple(sorted(names)))
