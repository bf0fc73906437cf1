"""The reading half of the facade: what one set of groups may search, ask and see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from threading import Event
from typing import Any, TypeAlias

from openbook.api.engine import Engine
from openbook.api.memberships import scope_of
from openbook.api.originals import original_of
from openbook.api.pipeline import Pipeline
from openbook.config.settings import Settings, checked
from openbook.core.filters import parse_where
from openbook.core.records import Scope
from openbook.core.stages import Question
from openbook.core.validation import checked_history, checked_question
from openbook.errors import StoreError
from openbook.types import Answer, Document, Message, Original, Passages

Where: TypeAlias = Mapping[str, Any] | None
History: TypeAlias = Sequence[Message] | None


class View:
    """The documents that some groups may see. `KnowledgeBase.view` makes one."""

    def __init__(
        self, engine: Engine, groups: tuple[str, ...] | None, options: Mapping[str, Any] | None = None
    ) -> None:
        self._engine, self._groups, self._options = engine, groups, dict(options or {})

    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
        cancel: Event | None = None,
    ) -> Passages:
        """Find the passages that best match a query.

        Args:
            query: A question, or keywords.
            k: How many passages to return. Like `mode` and `rerank`, None takes the setting of that name.
            where: A filter on metadata, such as `{"year": {"$gte": 2025}}`.
            mode: "hybrid", "dense" or "keyword".
            rerank: Whether the reranker runs.
            history: The conversation so far, as `{"role": "user" or "assistant", "content": "…"}`.
            cancel: Once this is set, the call raises `CancelledError` at its next stage or piece of an LLM's reply.

        Returns:
            A list of passages, best first, with a `trace`.
        """
        question = checked_turn(query, history)
        return self._pipeline(where, cancel, k=k, mode=mode, rerank=rerank).search(question)

    def ask(
        self,
        question: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
        cancel: Event | None = None,
    ) -> Answer:
        """Answer a question from the documents, with citations, or refuse.

        Args:
            question: What to answer.
            k: How many passages to answer from. Like `mode` and `rerank`, None takes the setting of that name.
                Where that is not set either, an LLM gets as many as fit in its prompt.
            where: A filter on metadata, such as `{"year": {"$gte": 2025}}`.
            mode: "hybrid", "dense" or "keyword".
            rerank: Whether the reranker runs.
            history: The conversation so far, as `{"role": "user" or "assistant", "content": "…"}`.
            cancel: Once this is set, the call raises `CancelledError` at its next stage or piece of an LLM's reply.

        Returns:
            The answer or the refusal, with the passages that were searched through and a `trace`.
        """
        turn = checked_turn(question, history)
        *_, answer = self._pipeline(where, cancel, k=k, mode=mode, rerank=rerank).answer(turn, is_streaming=False)
        assert isinstance(answer, Answer)
        return answer

    def stream(
        self,
        question: str,
        k: int | None = None,
        *,
        where: Where = None,
        mode: str | None = None,
        rerank: bool | None = None,
        history: History = None,
        cancel: Event | None = None,
    ) -> Iterator[str | Answer]:
        """Answer as `ask` does, and give the text as it is written.

        Args:
            question: What to answer.
            k: How many passages to answer from. Like `mode` and `rerank`, None takes the setting of that name.
                Where that is not set either, an LLM gets as many as fit in its prompt.
            where: A filter on metadata, such as `{"year": {"$gte": 2025}}`.
            mode: "hybrid", "dense" or "keyword".
            rerank: Whether the reranker runs.
            history: The conversation so far, as `{"role": "user" or "assistant", "content": "…"}`.
            cancel: Once this is set, the call raises `CancelledError` at its next stage or piece of an LLM's reply.

        Returns:
            Strings that add up to the answer's text, and then the `Answer`.
        """
        turn = checked_turn(question, history)
        return self._pipeline(where, cancel, k=k, mode=mode, rerank=rerank).answer(turn, is_streaming=True)

    def get(self, id: str) -> Document | None:
        """Fetch a stored document.

        Args:
            id: The document's id, as `ids` and citations give it.

        Returns:
            The document, or None if there is none with this id in view.
        """
        if not isinstance(id, str) or not self._engine.store.exists():
            return None
        scope = self._scope()
        with self._engine.store.read() as snapshot:
            return snapshot.document(id, scope)

    def original(self, id: str) -> Original | None:
        """Fetch the file that a document was read from, as it was when it was indexed.

        Args:
            id: The document's id, as `ids` and citations give it.

        Returns:
            Its `name`, `media_type` and `data`. None if no document in view has this id, or it was never a file.

        Raises:
            OriginalChangedError: The file was not kept, and has changed or gone at its source.
            SourceError: The file was not kept, and its source cannot be reached.
        """
        if not isinstance(id, str) or not self._engine.store.exists():
            return None
        return original_of(self._engine, id, self._scope())

    def ids(self, *, where: Where = None) -> list[str]:
        """List the ids of the documents in view.

        Args:
            where: A filter on metadata, as in `search`.

        Returns:
            The ids, in order.
        """
        scope = self._scope(where)
        if not self._engine.store.exists():
            return []
        with self._engine.store.read() as snapshot:
            return snapshot.ids(scope)

    def _scope(self, where: Where = None) -> Scope:
        """It is worked out for each call, so that a view which is kept follows changes of membership."""
        return replace(scope_of(self._engine, self._groups), where=parse_where(where))

    def _settings(self, **options: Any) -> Settings:
        return self._engine.config.layers(self._options | checked(options)).settings()

    def _require_knowledge_base(self) -> None:
        if self._engine.config.recipe() is None:
            raise StoreError(
                f"There is no knowledge base in {self._engine.store.location} yet. "
                "Index some documents first, with `openbook index PATH` or `kb.sync(PATH)`."
            )

    def _pipeline(self, where: Where, cancel: Event | None = None, **options: Any) -> Pipeline:
        scope = self._scope(where)
        layers, recipe, warnings = self._engine.config.resolve(self._options | checked(options))
        if recipe is None:
            self._require_knowledge_base()
        pipeline = Pipeline(self._engine, scope, layers.settings(), cancel, is_k_given=layers.origin("k") != "default")
        for warning in warnings:
            pipeline.tracer.note(warning)
        return pipeline


def checked_turn(question: str, history: History) -> Question:
    return Question(checked_question(question), checked_history(history))
