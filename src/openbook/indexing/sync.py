"""The one sync engine. It brings a source in line with what its connector lists.

list → let rules follow moved folders → store the rules → compare → fetch and parse → write, with the cursor
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, islice

from openbook.connectors import Connector, Item, Unreadable
from openbook.core.listing import Listed, Walker
from openbook.core.paths import id_part, is_under, lineage
from openbook.core.patterns import Patterns
from openbook.core.protocols import FileParser, Store
from openbook.core.records import Rule, Source
from openbook.errors import SourceError
from openbook.indexing.allow_table import AllowTable
from openbook.indexing.checking import checked_changes
from openbook.indexing.comparing import Comparison, Step
from openbook.indexing.known import Known
from openbook.indexing.options import SyncOptions
from openbook.indexing.reading import ItemReader
from openbook.indexing.removing import refuse_mass_removal
from openbook.indexing.reorganising import Reorganisation, Survey
from openbook.indexing.rules import apply_rules, with_rules
from openbook.indexing.run import Run
from openbook.indexing.writing import Writer
from openbook.text.urls import without_secrets


@dataclass(frozen=True)
class Target:
    """What one sync is of."""

    source: Source
    connector: Connector
    inside: str = ""
    """The path in the source that the user named. Their rule is for that, and a walker lists only that."""
    defaults: Mapping[str, Rule] = field(default_factory=dict)
    """Rules for paths that have none yet."""
    table: AllowTable = field(default_factory=AllowTable)
    listed: Mapping[str, Rule] = field(default_factory=dict)
    """The rules that openbook.toml's `[[sources]]` give its paths."""
    total: int | None = None
    """How many items it has, if that is known."""
    parser_without_ocr: FileParser | None = None
    """Given if scans may be left for later."""


class Sync:
    """Syncs one target. Its rules are stored before any of its documents."""

    def __init__(
        self, store: Store, writer: Writer, run: Run, reader: ItemReader, target: Target, options: SyncOptions
    ) -> None:
        self._store, self._writer, self._run, self._reader = store, writer, run, reader
        self._target, self._options = target, options
        self._source = target.source
        if options.base_url is not None:
            self._source = replace(target.source, base_url=options.base_url)
        self._inside = target.inside if isinstance(target.connector, Walker) else ""

    def run(self) -> None:
        while not self._try():  # another process gave a rule meanwhile
            pass
        if self._target.inside and not self._source.is_local:
            self._warn_if_empty(self._source.id_of(self._target.inside))
        record_sync(self._store, self._source.name)

    def _warn_if_empty(self, folder_id: str) -> None:
        """A slip in an address would leave the folder that was meant without its rule."""
        with self._store.read() as snapshot:
            if not snapshot.brief_entries(self._source.name, folder_id):
                self._run.report.warnings.append(f"No document is at or under {folder_id}. Check the address.")

    def _try(self) -> bool:
        known = Known.read(self._store, self._source, self._inside)
        rules = self._with_given(known.rules)
        try:
            listing = self._list(known, Patterns(rules))
        except SourceError:
            restricts = any(rule.allow for rule in (self._options.rule, *self._target.listed.values()))
            if known.stored and known.stored.address == self._source.address and restricts:
                self._register(known, rules, Reorganisation(known.rules))  # restricting waits for no outage to end
            raise
        reorganisation = Reorganisation(known.rules)
        if isinstance(listing, list) and self._source.has_paths:
            known, listing, reorganisation = self._follow_moves(known, listing, Patterns(rules))
        has_followed = reorganisation.rules != known.rules
        if has_followed:
            rules = self._with_given(reorganisation.rules)
        for doc_id in reorganisation.outdated:
            del known.entries[doc_id]
        if isinstance(listing, list) and self._source.is_local:
            self._refuse_if_emptied(known, listing)
        if not self._register(known, rules, reorganisation):
            return False
        # Where rules follow moved files, a file must have the same text at every sync.
        has_inner_rules = known.has_inner_rules or replace(known, rules=rules).has_inner_rules
        if self._target.parser_without_ocr and not has_inner_rules:
            self._reader.defer_ocr(self._target.parser_without_ocr)
        is_walked = isinstance(self._target.connector, Walker) and not has_followed
        is_filtered = is_walked and not self._reader.archives.has_listed_members  # a walk does not go into archives
        self._write(known, rules, listing, self._leaving_out(rules, Patterns({} if is_filtered else rules)))
        return True

    def _with_given(self, rules: Mapping[str, Rule]) -> dict[str, Rule]:
        target = self._target
        defaults = {path: rule for path, rule in target.defaults.items() if path not in rules}
        with_listed = with_rules({**rules, **defaults}, target.listed)
        return target.table.applied_to(with_rules(with_listed, {target.inside: self._options.rule}))

    def _list(self, known: Known, patterns: Patterns) -> Iterable[Listed]:
        """A list where the whole is needed to tell what was moved. Any other listing is worked on as it comes."""
        connector = self._target.connector
        if isinstance(connector, Walker):
            return list(self._with_members(connector.walk(known.inside, patterns), known, Patterns({})))
        changes: Iterator[Listed] = connector.changes(known.cursor)
        is_iterable = self._source.kind == "iterable"
        changes = iter(changes) if is_iterable else self._with_members(checked_changes(changes), known, patterns)
        if known.has_inner_rules:
            return list(changes)
        if is_iterable:
            return changes
        return chain(list(islice(changes, 1)), changes)  # a source that cannot be reached is not stored

    def _with_members(self, changes: Iterable[Listed], known: Known, patterns: Patterns) -> Iterator[Listed]:
        """An archive is not fetched if it is left out, or is as it was when it could not be opened."""

        def why_unopened(item: Item) -> str | None:
            path = id_part(item.path)
            failure = known.failures.get(self._source.id_of(path))
            is_as_before = failure and failure.fingerprint and failure.fingerprint == self._reader.fingerprint(item)
            if failure and is_as_before and not self._options.retry_failed:
                return failure.reason
            return patterns.why_file_left_out(path)

        return self._reader.archives.expanded(changes, known, why_unopened)

    def _follow_moves(
        self, known: Known, listing: list[Listed], patterns: Patterns
    ) -> tuple[Known, list[Listed], Reorganisation]:
        """A part of a source may have come from anywhere in it, so any change there is looked at in the whole."""
        survey = Survey(known, listing, self._reader)
        if not survey.shows_a_change():
            return known, listing, Reorganisation(known.rules)
        if not known.inside:
            return known, listing, survey.reorganisation(self._store)
        inside, known = known.inside, Known.read(self._store, self._source, "")
        whole = list(self._list(known, patterns))
        found = Survey(known, whole, self._reader).reorganisation(self._store)

        def is_wanted(change: Listed) -> bool:
            path = getattr(change, "path", inside)
            return is_under(path, inside) or is_under(inside, path) or path in found.moved_files

        return replace(known, inside=inside), [change for change in whole if is_wanted(change)], found

    def _refuse_if_emptied(self, known: Known, listing: Sequence[Listed]) -> None:
        """Stop before anything is changed, if too much is gone even were each new file an old one moved."""
        source = self._source
        listed = {source.id_of(change.path) for change in listing if isinstance(change, Item)}
        unreadable = {source.id_of(change.path) for change in listing if isinstance(change, Unreadable)}
        unlisted = (doc_id for doc_id in known.entries.keys() - listed if unreadable.isdisjoint(lineage(doc_id)))
        gone = sum(is_under(source.path_of(doc_id), known.inside) for doc_id in unlisted)
        refuse_mass_removal(known, gone - len(listed - known.entries.keys()), self._options)

    def _register(self, known: Known, rules: Mapping[str, Rule], reorganisation: Reorganisation) -> bool:
        """Store the source and its rules, and apply them. Returns False if they are no longer those that were read."""
        source, old = self._source, known.rules
        changes = {path: rules.get(path) for path in rules.keys() | old.keys() if rules.get(path) != old.get(path)}
        self._writer.create_store()
        with self._store.write() as tx:
            if (changes or reorganisation.outdated) and tx.rules(source.name) != old:
                return False
            stored = tx.sources().get(source.name, source)
            tx.put_source(replace(source, last_sync=stored.last_sync, error=stored.error))
            if stored.address != source.address:
                tx.put_cursor(source.name, None)
            reorganisation.store_in(tx, source)
            tx.put_rules(source.name, changes)
            paths = set(changes) | ({""} if stored.base_url != source.base_url else set())
            updated = apply_rules(tx, source, rules if changes or not paths else tx.rules(source.name), paths)
        report = self._run.report
        report.updated += updated
        report.warnings += reorganisation.warnings
        self._run.note_removed(reorganisation.outdated)
        return True

    def _leaving_out(self, rules: Mapping[str, Rule], patterns: Patterns) -> Callable[[str], str | None]:
        why_uncovered = self._target.table.coverage(rules)
        return lambda path: patterns.why_file_left_out(path) or why_uncovered(path)

    def _write(
        self, known: Known, rules: Mapping[str, Rule], listing: Iterable[Listed], why: Callable[[str], str | None]
    ) -> None:
        comparison = Comparison(known, rules, why, self._reader, self._run, self._options)
        steps: Iterable[Step] = comparison.steps(listing)
        total = self._target.total
        if isinstance(listing, list) and self._source.is_local:
            steps = list(steps)
            total = sum(isinstance(step, Item) for step in steps)
        with closing(self._reader.read(steps, total)) as results:
            self._writer.write(comparison.writes(results), self._source)


def record_sync(store: Store, name: str, error: Exception | None = None) -> None:
    """Keep, for `status`, that a source has been synced, or what stopped that."""
    with store.write() as tx:
        if source := tx.sources().get(name):
            now = datetime.now(UTC).isoformat(timespec="seconds")
            stopped = replace(source, error=without_secrets(str(error), source.address))
            tx.put_source(stopped if error else replace(source, last_sync=now, error=None))
