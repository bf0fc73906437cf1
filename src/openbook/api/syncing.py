"""Turns what a user names into a source and its connector, and runs the sync engine on those."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from openbook.activity.audit import Auditor, logged_name
from openbook.api.connectors import connected, find_adapter
from openbook.api.engine import Engine
from openbook.api.listed_sources import ListedSources, stored_form
from openbook.api.nesting import may_overlap, path_in
from openbook.config.toml_file import read_allow_table
from openbook.connectors import Connector
from openbook.core.protocols import FileParser
from openbook.core.records import Rule, Source
from openbook.core.validation import checked_iterable, checked_name, checked_path
from openbook.errors import InputError, SourceError
from openbook.indexing.allow_table import AllowTable
from openbook.indexing.documents import checked_documents
from openbook.indexing.known import stored_sources
from openbook.indexing.options import SyncOptions
from openbook.indexing.permissions import readers_of
from openbook.indexing.reading import ItemReader
from openbook.indexing.run import Run
from openbook.indexing.sources import find_named_source, find_remote_source, find_source, lone_files_in, remote_holder
from openbook.indexing.sync import Sync, Target, record_sync
from openbook.indexing.writing import Writer
from openbook.sources.addresses import refuse_password
from openbook.sources.documents import DocumentsConnector
from openbook.sources.folder import FolderConnector
from openbook.types import Document

Syncable: TypeAlias = str | os.PathLike[str] | Connector | Iterable[Document]


class Syncing:
    """Serves one call of `sync`. The password opens files that are locked."""

    def __init__(
        self, engine: Engine, writer: Writer, run: Run, auditor: Auditor, password: str | None, *, defers_ocr: bool
    ) -> None:
        self._engine, self._store, self._writer, self._run = engine, engine.store, writer, run
        self._auditor = auditor
        self._parser: FileParser = engine.workers.parser(password)
        self._parser_without_ocr = engine.workers.parser(password, defers_ocr=True) if defers_ocr else None
        self._settings = engine.config.named.settings()

    def sync(self, named: Syncable, options: SyncOptions) -> None:
        """Sync a path, an address, a connector or documents."""
        listed = ListedSources()
        if isinstance(named, str | os.PathLike):
            options = listed.options_for(named, options)
        with self._errors_recorded(lambda: self._stored_at(named)), self._target(named, options) as found:
            target = replace(found, listed=listed.rules_in(found.source))
            if target.source.name not in stored_sources(self._store):
                listed.refuse_if_inside_one(target.source)
                if not options.may_create:
                    raise InputError(f"{target.source.address} was removed, with its rules. Index it again.")
            fetches = 1 if target.source.is_local else self._settings.concurrency
            keeps = self._settings.keep_originals
            reader = ItemReader(target.connector, self._parser, self._run, fetches=fetches, keeps_originals=keeps)
            with closing(reader), self._audited(target.source), self._errors_recorded(lambda: target.source):
                Sync(self._store, self._writer, self._run, reader, target, options).run()

    def sync_all(self, options: SyncOptions) -> list[InputError | SourceError]:
        """Sync every stored source that has an address, and those of openbook.toml. Returns the errors of any."""
        if options != SyncOptions(force=options.force, retry_failed=options.retry_failed):
            raise InputError(
                "A name, permissions, metadata and patterns belong to a path. Name the folder or file too."
            )
        addresses = ListedSources().addresses(self._store)
        if not addresses and not self._store.exists():
            raise InputError(
                f"There is nothing to refresh in {self._store.location}. Name a folder: `openbook index PATH`."
            )
        errors = []
        for address in addresses:
            try:
                self.sync(address, options)
            except (InputError, SourceError) as error:
                stored = self._stored_at(address)
                remedy = f" To drop it for good, run `openbook remove --source {stored.name}`." if stored else ""
                kind = InputError if isinstance(error, InputError) else SourceError
                errors.append(kind(f"{error}{remedy}"))
        return errors

    @contextmanager
    def _audited(self, source: Source) -> Iterator[None]:
        """Log what the block does to a source's rules and documents, even if it then fails."""
        rules, counts = self._rules_of(source), self._run.counts()
        try:
            yield
        finally:
            self._auditor.rules(source, rules, self._rules_of(source))
            changes = (now - before for now, before in zip(self._run.counts(), counts, strict=True))
            self._auditor.counts("synced", logged_name(source), *changes)

    def _rules_of(self, source: Source) -> dict[str, Rule]:
        if not self._store.exists():
            return {}
        with self._store.read() as snapshot:
            return snapshot.rules(source.name)

    @contextmanager
    def _target(self, named: Syncable, options: SyncOptions) -> Iterator[Target]:
        sources = stored_sources(self._store)
        if isinstance(named, str) and find_adapter(named):
            if any(source.address and named.startswith(source.address) for source in sources.values()):
                refuse_password(named, "Give it in the environment.")  # else its connector does, and says where
            holder = remote_holder(sources, named, options.name, path_in)
            with connected(holder[0].address if holder else named, self._settings) as connector:
                source, inside = holder or self._new_remote(sources, named, connector, options.name)
                yield Target(source, connector, inside)
        elif isinstance(named, str | os.PathLike):
            yield self._folder(sources, checked_path(named), options)
        elif isinstance(named, Connector):
            name = options.name or getattr(named, "name", None)
            source = find_named_source(
                sources, name and checked_name(name, "a source's name", forbidden="/"), "connector"
            )
            self._engine.connectors[source.name] = named
            yield Target(source, named)
        else:
            source = find_named_source(sources, options.name, "iterable")
            documents = checked_documents(checked_iterable(named, Document))
            total = len(documents) if isinstance(documents, Sequence) else None
            yield Target(source, DocumentsConnector(documents), total=total)

    def _new_remote(
        self, sources: dict[str, Source], address: str, connector: Connector, name: str | None
    ) -> tuple[Source, str]:
        default = str(getattr(connector, "name", None) or address.partition(":")[0]).replace("/", "-")
        source = find_remote_source(sources, address, name, default)
        for other in sources.values():
            if other.name != source.name and may_overlap(other.address, address):
                self._run.report.warnings.append(
                    f"{source.name!r} may overlap the source {other.name!r}. What both have is indexed twice, and each "
                    "copy has its own source's permissions. --exclude leaves it out of one."
                )
        return source, ""

    def _folder(self, sources: dict[str, Source], path: Path, options: SyncOptions) -> Target:
        source, inside = find_source(sources, path, options.name)
        if self._store.folder and Path(source.address, inside).is_relative_to(self._store.folder):
            raise InputError(f"{path} is the knowledge base's own folder. Keep the documents in another.")
        table = AllowTable.for_source(read_allow_table(), source, inside, options.rule)
        connector = FolderConnector(Path(source.address), self._parser.load, self._store.folder)
        defaults = self._rules_of_lone_files(sources, source)
        return Target(source, connector, inside, defaults, table, parser_without_ocr=self._parser_without_ocr)

    def _rules_of_lone_files(self, sources: dict[str, Source], source: Source) -> dict[str, Rule]:
        """Rules that keep a restricted file, once synced alone, from turning public when its folder is synced."""
        rules = {}
        for path, lone in lone_files_in(sources, source).items():
            self._run.report.warnings.append(
                f"{source.id_of(path)} is also indexed alone. `openbook remove --source {lone.name}` drops that copy."
            )
            with self._store.read() as snapshot:
                if groups := readers_of(snapshot.rules(lone.name), ""):
                    rules[path] = Rule(allow=groups)
        return rules

    @contextmanager
    def _errors_recorded(self, find: Callable[[], Source | None]) -> Iterator[None]:
        """Keep what stops a stored source's sync, for `status`."""
        try:
            yield
        except (InputError, SourceError) as error:
            if self._store.exists() and (source := find()):
                record_sync(self._store, source.name, error)
            raise

    def _stored_at(self, named: Syncable) -> Source | None:
        if not isinstance(named, str | os.PathLike):
            return None
        stored = stored_sources(self._store).values()
        return next((source for source in stored if source.address == stored_form(named)), None)
