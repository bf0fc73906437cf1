"""One indexing call's way through the stages: store the documents, embed what is pending, and report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event
from typing import Any

from openbook.activity.audit import Auditor, logged_name
from openbook.api.engine import Engine
from openbook.api.listed_sources import ListedSources
from openbook.api.memberships import scope_of
from openbook.api.recipes import choose_recipe
from openbook.api.syncing import Syncable, Syncing
from openbook.core.filters import Filter, OneOf
from openbook.core.protocols import Progress, Store
from openbook.core.records import OWNER, Actor, Generation, Recipe, Rule, Scope
from openbook.core.validation import checked_document
from openbook.errors import InputError, SourceError
from openbook.indexing import removing
from openbook.indexing.documents import add_documents, add_files, checked_documents, share_document
from openbook.indexing.embedding import PendingChunks
from openbook.indexing.generations import create_generation, current_generation
from openbook.indexing.known import stored_sources
from openbook.indexing.options import SyncOptions
from openbook.indexing.reading import ItemReader, Read
from openbook.indexing.reindex import reindex
from openbook.indexing.run import Run
from openbook.indexing.writes import Incoming
from openbook.indexing.writing import Writer
from openbook.sources.uploads import Upload, UploadsConnector
from openbook.types import Document, Problem, Report

_FEW_CHUNKS = 400


class Indexer:
    """Serves one call that changes a knowledge base, and hands each stage only the parts that it needs."""

    def __init__(
        self, engine: Engine, progress: Progress | None = None, cancel: Event | None = None, actor: Actor = OWNER
    ) -> None:
        self._engine = engine
        self._store = engine.store
        self._actor = actor
        self._run = Run(progress, cancel)
        self._auditor = Auditor(self._store, actor.name, self._run.report)
        self._compute = engine.workers.compute(engine.models, engine.config.named)

    def sync(
        self, named: Syncable | None, options: SyncOptions, password: str | None, *, quick: bool = False
    ) -> Report:
        """Sync a source; with None, every one. One that is missing or down is an error after the others.

        If `quick`, vectors and a folder's scans are left for later, unless there is little else to answer from.
        """
        report = self._sync(named, options, password, quick=quick, defers_ocr=quick)
        if self._run.has_deferred_ocr and not self._pending().count(self.generation()):
            self._run.take_back_remarks()
            report = self._sync(named, options, password, quick=quick, defers_ocr=False)
        return report

    def _sync(
        self, named: Syncable | None, options: SyncOptions, password: str | None, *, quick: bool, defers_ocr: bool
    ) -> Report:
        pending = self._pending()

        def embed_meanwhile() -> None:
            pending.embed_batch(self.generation())

        writer = self._writer(while_waiting=None if quick else embed_meanwhile)
        syncing = Syncing(self._engine, writer, self._run, self._auditor, password, defers_ocr=defers_ocr)
        errors: list[InputError | SourceError] = []
        try:
            if named is None:
                errors = syncing.sync_all(options)
            else:
                syncing.sync(named, options)
        except SourceError:
            self._embed(pending, quick=quick)  # what came before the source failed
            raise
        self._embed(pending, quick=quick)
        report = self._finish()
        if errors:
            raise type(errors[0])("\n".join([*map(str, errors), *_about_the_others(report)]))
        return report

    def add(
        self, documents: Iterable[Document], *, embed_only: Filter | None = None, donors: Sequence[Store] = ()
    ) -> Report:
        """Store documents, and embed the pending chunks that match `embed_only`."""
        checked = checked_documents(documents)
        with self._auditor.writing([document.id for document in checked] if isinstance(checked, Sequence) else None):
            add_documents(self._writer(), self._run, checked, self._actor.name)
        self._embed(self._pending(embed_only, donors))
        return self._finish()

    def upload(
        self, uploads: Mapping[str, Upload], given: Rule, password: str | None = None
    ) -> tuple[Report, list[Problem]]:
        """Store files by id, with their originals. Returns the report, and the files that could not be read."""

        def label(read: Read, document: Document) -> Incoming:
            metadata = document.metadata | (given.metadata or {})
            labelled = checked_document(replace(document, id=read.item.path, metadata=metadata, allow=given.allow))
            original = read.original and read.original._replace(name=uploads[read.item.path].path)
            return Incoming(labelled, original=original, data=read.data, uploader=self._actor.name)

        connector = UploadsConnector(uploads)
        reader = ItemReader(connector, self._engine.workers.parser(password), self._run, keeps_originals=True)
        with closing(reader), self._auditor.writing(list(uploads)):
            unreadable = add_files(self._writer(), reader, connector, label)
        self._embed(self._pending(OneOf("doc_id", tuple(uploads))))
        return self._finish(), unreadable

    def share(self, doc_id: str, allow: list[str]) -> Report:
        """Change who may see a document that belongs to no source. One that is out of view is reported as failed."""
        with self._auditor.writing([doc_id]):
            share_document(self._store, self._run.report, doc_id, allow, self._scope())
        return self._finish()

    def remove(self, doc_ids: list[str], *, source: str | None = None) -> Report:
        """Remove a source, and those of the documents that the actor may see."""
        report = self._run.report
        if source is not None:
            report.warnings += ListedSources().warnings_on_removal(self._store, source)
            subject = logged_name(stored_sources(self._store).get(source))
            removing.remove_source(self._store, report, source)
            self._engine.connectors.pop(source, None)
            self._auditor.log("removed_source", subject, {"removed": len(report.removed)})
        with self._auditor.writing(doc_ids):
            removing.remove_ids(self._store, report, doc_ids, self._scope())
        return self._finish()

    def reindex(self, recipe: Recipe, donors: Sequence[Store] = ()) -> Report:
        """Chunk and embed every stored document again by this recipe."""
        reindex(self._store, self._run, self._compute, self._pending(donors=donors), recipe)
        return self._run.report

    def choose_recipe(self, changes: Mapping[str, Any]) -> Recipe:
        """The recipe that the settings give with these changes. What trying its embedder costs is in the report."""
        config = self._engine.config
        with self._run.metered():
            return choose_recipe(config.named.values() | dict(changes), config.recipe(), self._engine.models)

    def generation(self) -> Generation:
        """The current generation. The first call creates the knowledge base, once its embedder is known to load."""
        return current_generation(self._store) or self.create(self.choose_recipe({}))

    def create(self, recipe: Recipe) -> Generation:
        """Create the knowledge base with this recipe, unless another writer just has."""
        preset = self._engine.config.named.settings().preset
        return create_generation(self._store, self._run, self._compute, recipe, preset)

    def _scope(self) -> Scope:
        return scope_of(self._engine, self._actor.groups)

    def _writer(self, while_waiting: Callable[[], None] | None = None) -> Writer:
        groups, scope = self._actor.groups, self._scope()
        return Writer(self._store, self._run, self._compute, self.generation, groups, scope, while_waiting)

    def _pending(self, where: Filter | None = None, donors: Sequence[Store] = ()) -> PendingChunks:
        return PendingChunks(self._store, self._run, self._compute, where, donors)

    def _embed(self, pending: PendingChunks, *, quick: bool = False) -> None:
        """Embed what is pending, from this run or an interrupted one. If `quick`, only when that is little."""
        if not self._store.exists():
            return
        generation = self.generation()
        if not quick or pending.count(generation) <= _FEW_CHUNKS:
            pending.embed_all(generation)

    def _finish(self) -> Report:
        if self._store.exists():
            with self._store.write() as tx:
                tx.tidy()
        return self._run.finish()


def _about_the_others(report: Report) -> list[str]:
    """What an error must tell in place of the report, which its caller never gets."""
    lines = [f"Warning: {warning}" for warning in report.warnings]
    if report.added or report.updated or report.removed or report.unchanged:
        lines.append("The rest was synced. `openbook status` shows each source's failures.")
    return lines
