"""A view as the command line, the server and evaluation use it: the released calls, and some more."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from openbook.activity.audit import audit_log
from openbook.activity.complaints import Complaints
from openbook.activity.conversations import Conversations
from openbook.api.library import matching
from openbook.api.pages import page_of
from openbook.api.source_states import SourceState, source_states
from openbook.api.status import file_of, status_of
from openbook.api.suggestions import suggested_questions
from openbook.api.view import History, View, Where, checked_turn
from openbook.config.settings import Settings, checked
from openbook.core.activity import Json
from openbook.core.filters import OneOf
from openbook.core.pages import PagePicture
from openbook.core.protocols import LLM, Embedder, Reader, Reranker, Snapshot
from openbook.core.records import CatalogRow, Recipe, Scope
from openbook.core.stages import Plan, Query, SearchResult
from openbook.types import Document, Message, Passages, Status, Trace


class BackendView(View):
    """What one set of groups may see, under some settings."""

    @property
    def groups(self) -> tuple[str, ...] | None:
        """None for the owner, who sees everything."""
        return self._groups

    def scope(self) -> Scope:
        """What it may see now, with the groups of hosted sources that its own groups and user are in."""
        return self._scope()

    def within(self, groups: Sequence[str] | None) -> "BackendView":
        """Narrow the view to these groups. It never sees more than this one does."""
        if groups is None:
            return BackendView(self._engine, self.groups, self._options)
        shared = [group for group in groups if self.groups is None or group in self.groups]
        return BackendView(self._engine, tuple(shared), self._options)

    def with_settings(self, **settings: Any) -> "BackendView":
        """The same documents under other settings."""
        return BackendView(self._engine, self.groups, self._options | checked(settings))

    def settings(self) -> Settings:
        """The settings in force."""
        return self._settings()

    def require_created(self) -> None:
        """Raise StoreError if nothing has been indexed yet."""
        self._require_knowledge_base()

    def status(self) -> Status:
        """Counts, sources and settings, as far as this view may see them."""
        self._require_knowledge_base()
        return status_of(self._engine.store, self._engine.config, self._scope())

    def listing(self, contains: str, offset: int, limit: int) -> tuple[list[Document], int]:
        """A page of the documents in view, without their text, and how many there are on all pages."""
        scope = self._scope()
        with self.snapshot() as snapshot:
            if not contains:
                return snapshot.listing(scope, "", offset, limit)
            ids = [row.id for row in matching(snapshot.catalog(scope), contains)]
            page = Scope(where=OneOf("doc_id", tuple(ids[offset : offset + limit])))
            return snapshot.listing(page, "", 0, limit)[0], len(ids)

    def catalog(self, where: Where = None) -> list[CatalogRow]:
        """Every document in view, in order of id."""
        scope = self._scope(where)
        with self.snapshot() as snapshot:
            return snapshot.catalog(scope)

    def page(self, doc_id: str, number: int | None, ranges: Sequence[tuple[int, int]]) -> PagePicture | None:
        """A page of a PDF or a scan, with ranges of the text highlighted. It raises as `original` and `read` do."""
        return page_of(self._engine, doc_id, self._scope(), number, ranges)

    def suggestions(self) -> list[str]:
        """Some questions that the documents in view answer."""
        scope = self._scope()
        with self.snapshot() as snapshot:
            return suggested_questions(snapshot, scope)

    def conversations(self, owner: str) -> Conversations:
        """A user's conversations, as this view lets them be seen."""
        return Conversations(self._engine.store, owner, self._scope(), self.settings().keep_questions_days)

    def complaints(self) -> Complaints:
        return Complaints(self._engine.store, self._scope())

    def audit_log(self, offset: int, limit: int) -> list[Json]:
        return audit_log(self._engine.store, self._scope(), offset, limit)

    def source_states(self) -> list[SourceState]:
        """Each source, without the names of files that this view may not see."""
        scope = self._scope()
        with self.snapshot() as snapshot:
            return source_states(snapshot, scope)

    def file_of(self, doc_id: str) -> Path | None:
        """The file that a document was read from."""
        with self.snapshot() as snapshot:
            return file_of(snapshot, doc_id)

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """The database as of one commit. It is not limited to this view."""
        return self._engine.store.read()

    def recipe(self) -> Recipe:
        """How the documents were chunked and embedded."""
        self._require_knowledge_base()
        recipe = self._engine.config.recipe()
        assert recipe is not None
        return recipe

    def embedder(self) -> Embedder:
        return self._engine.models.embedder(self.recipe(), self.settings())

    def reranker(self) -> Reranker | None:
        return self._engine.models.reranker(self.settings())

    def reader(self) -> Reader | None:
        return self._engine.models.reader(self.settings())

    def llm(self) -> LLM | None:
        return self._engine.models.llm(self.settings())

    def prompt(self, question: str, *, where: Where = None) -> tuple[list[Message], Trace]:
        """What an LLM would be sent for this question, and the trace of finding its passages."""
        turn, pipeline = checked_turn(question, None), self._pipeline(where)
        return pipeline.prompt(turn), pipeline.trace

    def evidence(self, question: str) -> SearchResult:
        """What the answerer would be given for this question."""
        return self._pipeline(None).evidence(checked_turn(question, None))

    def search_again(self, question: str, earlier: Trace, k: int, *, where: Where, history: History) -> Passages:
        """Repeat the searches that an earlier call ended on, for k passages. An LLM is not asked to plan again."""
        pipeline = self._pipeline(where, k=k)
        if self.settings().llm == "none":  # the trace keeps only a query's text, and rules plan more than that
            return pipeline.search(checked_turn(question, history))
        return pipeline.search_for(Plan([Query(text) for text in earlier.searched]))
