"""The knowledge base as the command line, the server and evaluation use it: the released calls, and some more."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Self

from openbook.access.keys import Keys
from openbook.api.backend_view import BackendView
from openbook.api.connectors import find_adapter
from openbook.api.engine import Engine
from openbook.api.indexer import Indexer
from openbook.api.knowledge_base import KnowledgeBase
from openbook.api.watch import Rescan, rescans
from openbook.core.filters import OneOf
from openbook.core.protocols import Progress, Store
from openbook.core.records import Actor, Recipe, Rule
from openbook.core.validation import checked_groups
from openbook.indexing.options import SyncOptions
from openbook.sources.uploads import Upload
from openbook.types import Document, Problem, Report


class Backend(KnowledgeBase, BackendView):
    """The whole knowledge base, which its owner sees."""

    @classmethod
    def over(cls, engine: Engine) -> Self:
        """A backend over an engine that is open already."""
        backend = cls.__new__(cls)
        BackendView.__init__(backend, engine, groups=None)
        return backend

    @classmethod
    def behind(cls, view: BackendView) -> Self:
        """The whole knowledge base behind a view."""
        return cls.over(view._engine)

    @classmethod
    def unchecked(cls, location: str | os.PathLike[str], **settings: Any) -> Self:
        """Open it even if the settings name another embedder or chunking, as `reindex` and `status` must."""
        return cls.over(Engine(location, settings))

    @property
    def keys(self) -> Keys:
        """The server's API keys."""
        return Keys(self._engine.store)

    @property
    def store(self) -> Store:
        """For what goes by no view: sign-ins, and the record of questions."""
        return self._engine.store

    @property
    def folder(self) -> Path | None:
        """The folder that holds its files. None for PostgreSQL."""
        return self._engine.store.folder

    def view(self, groups: Sequence[str]) -> BackendView:
        """Only what is public or allowed to one of these groups."""
        return self.within(checked_groups(groups, "groups"))

    def create(self) -> None:
        """Create the knowledge base, with no documents, unless it exists."""
        Indexer(self._engine).generation()

    def load_models(self) -> None:
        """Load the models that `ask` will need."""
        self._engine.models.load(self.settings(), self._engine.config.recipe())

    def add_as(self, actor: Actor, documents: Sequence[Document]) -> Report:
        """Store documents for a writer who sees only their groups. It does not wait for other documents' vectors."""
        only_these = OneOf("doc_id", tuple(document.id for document in documents))
        return Indexer(self._engine, actor=actor).add(documents, embed_only=only_these)

    def upload_as(
        self, actor: Actor, uploads: Mapping[str, Upload], given: Rule, password: str | None = None
    ) -> tuple[Report, list[Problem]]:
        """Store files by id for such a writer, and keep them. Also returns those that could not be read."""
        return Indexer(self._engine, actor=actor).upload(uploads, given, password)

    def share_as(self, actor: Actor, doc_id: str, allow: Sequence[str]) -> Report:
        """Change who may see a document, for such a writer."""
        return Indexer(self._engine, actor=actor).share(doc_id, checked_groups(allow, "allow"))

    def remove_as(self, actor: Actor, doc_ids: list[str]) -> Report:
        """Remove documents for such a writer."""
        return Indexer(self._engine, actor=actor).remove(doc_ids)

    def sync_as(self, name: str | None, address: str, progress: Progress, cancel: Event) -> Report:
        """Sync a stored source by its stored rules, on the word of an admin of this name."""
        indexer = Indexer(self._engine, progress, cancel, Actor(name, groups=None))
        return indexer.sync(address, SyncOptions(may_create=False), password=None)

    def finish_quick_sync(
        self, paths: Sequence[str], password: str | None, progress: Progress, cancel: Event
    ) -> Iterator[Report]:
        """Embed what is pending, and then read the scans that were left in those of the paths that are local."""
        yield Indexer(self._engine, progress, cancel).add([])
        options = SyncOptions(retry_failed=False, may_create=False)
        for path in (path for path in paths if not find_adapter(path)):
            yield Indexer(self._engine, progress, cancel).sync(path, options, password)

    def watch(
        self, paths: Sequence[str] = (), *, password: str | None = None, cancel: Event | None = None
    ) -> Iterator[Rescan]:
        """Sync paths whenever their files change and every `rescan_seconds`, and addresses every `refresh_seconds`.

        With none, it watches all the sources. Each sync goes by the stored rules, and is never forced: giving those
        again might undo a later change, or empty an unmounted share. An error does not end the watch. Setting `cancel`
        does, even in the middle of a sync, and what was done is kept.
        """
        return rescans(self._engine, paths, password, cancel)

    def store_threshold(self, threshold: float) -> list[str]:
        """Store a calibrated `min_confidence`. Returns a warning if a setting that the user named overrules it."""
        return self._engine.config.store_threshold(threshold)

    def named_settings(self) -> dict[str, Any]:
        """The settings that the user named, in arguments, the environment or openbook.toml."""
        return self._engine.config.named.values()

    def store_tuned(self, settings: Mapping[str, Any]) -> list[str]:
        """Store what `tune` chose. Returns a warning for each value that a named setting overrules."""
        return self._engine.config.store_tuned(settings)

    def rechunk(self, recipe: Recipe, donors: Sequence["Backend"], progress: Progress) -> None:
        """Reindex by this recipe, taking vectors from the donors before computing any."""
        Indexer(self._engine, progress).reindex(recipe, _stores_of(donors))

    @contextmanager
    def scratch_copy(
        self, documents: Iterable[Document], recipe: Recipe, donors: Sequence["Backend"], progress: Progress
    ) -> Iterator["Backend"]:
        """A temporary knowledge base of these documents, with the same settings and models but its own recipe."""
        with tempfile.TemporaryDirectory("-openbook", ignore_cleanup_errors=True) as folder:
            engine = self._engine.scratch(Path(folder))
            with closing(engine.store):
                indexer = Indexer(engine, progress)
                indexer.create(recipe)
                indexer.add(documents, donors=_stores_of(donors))
                yield Backend.over(engine)


def _stores_of(backends: Sequence[Backend]) -> list[Store]:
    return [backend._engine.store for backend in backends]
