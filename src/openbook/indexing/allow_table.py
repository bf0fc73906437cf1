"""Applies the `[allow]` table of openbook.toml to a source: its rows become rules, and what they miss is skipped."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from openbook.config.toml_file import FILE_NAME
from openbook.core.links import is_link
from openbook.core.paths import joined, lineage
from openbook.core.records import Rule, Source
from openbook.core.validation import checked_groups
from openbook.errors import InputError
from openbook.indexing.permissions import grant_over
from openbook.indexing.rules import with_rules
from openbook.indexing.sources import ListedNames, relative


@dataclass(frozen=True)
class AllowTable:
    """The table as it bears on one source. `rows` has the groups for each path inside that."""

    rows: Mapping[str, list[str]] = field(default_factory=dict)
    exists: bool = False
    """Whether there is a table with any row, be it for another source."""

    @classmethod
    def for_source(cls, table: Mapping[str, object], source: Source, inside: str, given: Rule) -> Self:
        """A rule that is `given` for a path, and contradicts a row, is an error."""
        folders, placed = _Folders(Path(source.address)), set()
        rows: dict[str, list[str]] = {}
        above: dict[str, list[str]] = {}
        for name, groups in table.items():
            location, path = folders.place(name)
            if location in placed:
                raise InputError(f"{FILE_NAME} has two [allow] rules for {location}. Keep one.")
            placed.add(location)
            allow = checked_groups(groups, "allow")
            if path:
                rows[path] = allow
            elif relative(Path(source.address), Path(location)) is not None:
                above[location] = allow
        if above:
            rows[""] = above[max(above, key=len)]  # the deepest wins
        if inside in rows and given.allow not in (None, rows[inside]):
            raise InputError(f"{FILE_NAME} says who may see {Path(source.address, inside)}. Change it there.")
        return cls(rows, bool(table))

    def applied_to(self, rules: Mapping[str, Rule]) -> dict[str, Rule]:
        """The rules with the table's. A path whose row has left the table takes on what now holds above it."""
        applied = dict(rules)
        if not self.exists:
            return applied
        for path, groups in self.rows.items():
            rule = rules.get(path)
            if rule is None or (rule.allow, rule.origin) != (groups, "configured"):
                applied[path] = replace(rule or Rule(), allow=groups, origin="configured")
        if dropped := [path for path in applied if self._has_left(path, applied[path])]:
            standing = {path: rule for path, rule in applied.items() if not self._has_left(path, rule)}
            grants = {path: grant_over(standing, path) for path in dropped}
            inherited = {path: Rule(grant.groups, origin="configured") for path, grant in grants.items() if grant}
            applied = with_rules(applied, inherited)
        return applied

    def coverage(self, rules: Mapping[str, Rule]) -> Callable[[str], str | None]:
        """A function that gives a reason for a path which no `allow` covers, if there is a table.

        A source that has had rules from one stays as strict when it is synced from a folder that has none.
        """
        if not self.exists and not any(rule.origin == "configured" for rule in rules.values()):
            return lambda path: None
        covered = {path for path, rule in rules.items() if rule.allow is not None and not self._has_left(path, rule)}
        reason = f"is under no [allow] rule of {FILE_NAME}. Add one for its folder"
        return lambda path: reason if covered.isdisjoint(lineage(path)) else None

    def _has_left(self, path: str, rule: Rule) -> bool:
        return self.exists and rule.origin == "configured" and path not in self.rows


class _Folders:
    """Finds the table's folders. Rows that have the same parent cost one look at it, as there may be thousands."""

    def __init__(self, root: Path) -> None:
        self._root, self._names = root, ListedNames()
        self._parents: dict[str, tuple[str, str | None, set[str]]] = {}

    def place(self, name: str) -> tuple[str, str | None]:
        """Where a row's folder really is, and its path inside the source if it lies there. It must exist."""
        parent, last = os.path.split(name.rstrip("/"))
        if parent not in self._parents:
            self._parents[parent] = self._look_at(parent)
        location, inside, plain_names = self._parents[parent]
        if inside is not None and last in plain_names:
            return f"{location}{os.sep}{last}", joined(inside, last)
        folder = Path(name).expanduser().resolve() if name and "\0" not in name else None
        if folder is None or not folder.exists():
            raise InputError(
                f"The [allow] rule {name!r} in {FILE_NAME} matches no folder. Mend the path, which starts from "
                f"{Path.cwd()}, or take the rule out."
            )
        return str(folder), relative(folder, self._root, self._names)

    def _look_at(self, parent: str) -> tuple[str, str | None, set[str]]:
        """A folder's location, its path in the source, and those names in it that are no links and need no mending."""
        try:
            folder = Path(parent).expanduser().resolve()
            if (inside := relative(folder, self._root, self._names)) is None:
                return "", None, set()
            with os.scandir(folder) as entries:
                names = {entry.name for entry in entries if entry.name.isascii() and not is_link(entry)}
        except (OSError, ValueError, RuntimeError):
            return "", None, set()
        return str(folder), inside, names
