"""The reading half of the facade: what one set of groups may search, ask and see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from openbook.answering.ask import Answerer
from openbook.arguments import checked_history, checked_question
from openbook.errors import StoreError
from openbook.filters import parse_where
from openbook.records import Scope
from openbook.retrieval.search import Search
from openbook.settings import Settings, checked
from openbook.status import file_of, status_of
from openbook.trace import Trace
from openbook.types import Answer, Document, Message, Passages, Status
from openbook.wiring import Wiring

Where: TypeAlias = Mapping[str, Any] | None
History: TypeAlias = Sequence[Message] | None


class View:
    """In `search`, `ask` and `stream`, an option left as None takes the value of its setting."""

    def __init__(
        self, wiring: Wiring, groups: tuple[str, ...] | None, options: Mapping[str, Any] | None = None
    ) -> None:
        self._wiring, self._scope, self._options = wiring, Scope(groups), dict(options or {})

    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
    ) -> Passages:
        """The passages that best match the query, best first, with a `.trace`."""
        checked_history(history)
        return self._search(checked_question(query), where, self._settings(k=k, mode=mode, rerank=rerank))

    def ask(
        self,
        question: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
    ) -> Answer:
        """A cited answer from what `search` returns, or a refusal."""
        pieces = self.stream(question, k, where=where, mode=mode, rerank=rerank, history=history)
        return next(piece for piece in pieces if isinstance(piece, Answer))

    def stream(
        self,
        question: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
    ) -> Iterator[str | Answer]:
        """Strings that add up to the answer's text, and then the Answer."""
        question, turns = checked_question(question), checked_history(history)
        wiring, settings = self._wiring, self._settings(k=k, mode=mode, rerank=rerank)
        reranker = wiring.reranker(settings) if settings.rerank else None
        answerer = Answerer(settings, reranker, wiring.reader(settings), wiring.llm(settings))
        passages = self._search(question, where, settings)
        passages.trace.notes += wiring.configuration.stale_threshold(self._options | {"rerank": settings.rerank})
        return answerer.stream(question, turns, passages)

    def get(self, id: str) -> Document | None:
        """The stored document, or None if there is none with this id in view."""
        if not isinstance(id, str) or not self._wiring.store.exists():
            return None
        with self._wiring.store.read() as truth:
            return truth.document(id, self._scope)

    def ids(self, *, where: Where = None) -> list[str]:
        """The ids of the documents in view, in order."""
        scope = replace(self._scope, where=parse_where(where))
        if not self._wiring.store.exists():
            return []
        with self._wiring.store.read() as truth:
            return truth.ids(scope)

    def _status(self) -> Status:
        self._require_knowledge_base()
        return status_of(self._wiring.store, self._wiring.configuration, self._scope)

    def _file_of(self, doc_id: str) -> Path | None:
        with self._wiring.store.read() as truth:
            return file_of(truth, doc_id)

    def _settings(self, **options: Any) -> Settings:
        return self._wiring.configuration.layers(self._options | checked(options)).settings()

    def _with(self, **options: Any) -> "View":
        """The same documents under other settings."""
        return View(self._wiring, self._scope.groups, self._options | checked(options))

    def _within(self, groups: Sequence[str] | None) -> "View":
        """Narrowed to these groups. It never sees more than this view does."""
        own = self._scope.groups
        shared = own if groups is None else tuple(group for group in groups if own is None or group in own)
        return View(self._wiring, shared, self._options)

    def _require_knowledge_base(self) -> None:
        if self._wiring.configuration.recipe() is None:
            raise StoreError(
                f"There is no knowledge base in {self._wiring.store.location} yet. "
                "Index some documents first, with `openbook index PATH` or `kb.sync(PATH)`."
            )

    def _search(self, query: str, where: Where, settings: Settings) -> Passages:
        wiring, scope = self._wiring, replace(self._scope, where=parse_where(where))
        self._require_knowledge_base()
        with wiring.store.search() as searcher:
            generation = searcher.generation()
            assert generation is not None
            embedder, reranker = wiring.embedder_for(generation.recipe), wiring.reranker(settings)
            return Search(searcher, generation, scope, embedder, reranker, settings, Trace()).run(query)
