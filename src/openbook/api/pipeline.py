"""Takes one question through the stages: plan, search, answer."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from threading import Event

from openbook.answering.answer import NO_QUESTION, build_answer
from openbook.answering.generative.budget import count_sent, filling_settings, first_passages, has_new_text, prompt_for
from openbook.answering.generative.prompt import checked_template
from openbook.api.answer_cache import CACHE_STAGE
from openbook.api.answerers import answerer_for
from openbook.api.engine import Engine
from openbook.api.spans import CallSpans
from openbook.config.settings import Settings, model_name
from openbook.core.llm import LLMClient, raise_if_cancelled
from openbook.core.records import Scope
from openbook.core.stages import Answerer, Declined, Plan, Planner, Question, Refusal, Reply, SearchResult
from openbook.core.trace import Tracer
from openbook.planning.rules import RulePlanner
from openbook.retrieval.caching import CachingReranker
from openbook.retrieval.missing import with_missing_terms
from openbook.retrieval.retriever import INDEX_IS_DOWN, Retriever
from openbook.retrieval.search import search
from openbook.retrieval.steps import AFTER_SCORING
from openbook.text.questions import is_small_talk
from openbook.types import Answer, Message, Passages, Trace


class Pipeline:
    """Serves one call, and holds its trace."""

    def __init__(
        self, engine: Engine, scope: Scope, settings: Settings, cancel: Event | None = None, *, is_k_given: bool = True
    ) -> None:
        self._engine, self._scope, self._settings, self._cancel = engine, scope, settings, cancel
        self._is_k_given, self._has_replanned = is_k_given, False
        self.trace = Trace()
        self.tracer = Tracer(self.trace)
        self._spans = CallSpans(settings, self.trace, self.tracer)
        reranker = engine.models.reranker(settings) if settings.rerank else None
        self._reranker = CachingReranker(reranker, model_name(settings.reranker)) if reranker else None
        self._has_llm = settings.llm != "none"
        self._planner: Planner = self._llm_planner() if self._has_llm else RulePlanner()

    def search(self, question: Question) -> Passages:
        """Plan and search."""
        with self._spans.call("search", question.text):
            return self.search_for(self._planner.plan(question, self.tracer, may_summarise=False))

    def search_for(self, plan: Plan) -> Passages:
        """Search by a plan that was made already."""
        return Passages(self._search(plan, is_to_answer=False).passages, self.trace)

    def answer(self, question: Question, *, is_streaming: bool) -> Iterator[str | Answer]:
        """Search now, and return the answer's text in pieces, followed by the Answer."""
        if is_small_talk(question.text):
            answer = build_answer(NO_QUESTION, SearchResult(Plan([]), [], []), self.trace)
            return iter([answer.text, answer])
        with ExitStack() as call:
            call.enter_context(self._spans.call("ask", question.text))
            key = partial(self._cache_key, question, is_streaming=is_streaming)
            if cached := self._cached(first_key := key()):
                return iter([cached.text, cached])
            answerer = self._answerer(is_streaming=is_streaming)
            result = self._search_to_answer(question, answerer, is_for_prompt=self._has_llm)
            pieces = self._pieces(question, result, answerer)
            return _within(call.pop_all(), self._caching(pieces, first_key, key))

    def evidence(self, question: Question) -> SearchResult:
        """What the answerer would be given."""
        return self._search_to_answer(question, self._answerer(is_streaming=False), is_for_prompt=self._has_llm)

    def prompt(self, question: Question) -> list[Message]:
        """What an LLM would be sent, whether or not one is named."""
        result = self._search_to_answer(question, self._answerer(is_streaming=False), is_for_prompt=True)
        return prompt_for(question, result, self._settings, self._llm_if_named(), self.tracer).messages

    def _cache_key(self, question: Question, *, is_streaming: bool) -> str | None:
        """All that an answer depends on. None if that can't be known: a program's own LLM may change at any time."""
        settings, scope = self._settings, self._scope
        if not settings.answer_cache_mb or not isinstance(settings.llm, str):
            return None
        with self._engine.store.read() as snapshot:
            revision = snapshot.revision()
            audiences = None if scope.groups is None else snapshot.audiences(scope.groups)
        template = self._has_llm and settings.prompt_template and checked_template(settings.prompt_template)
        return repr((question, is_streaming, revision, audiences, scope.where, settings, self._is_k_given, template))

    def _cached(self, key: str | None) -> Answer | None:
        raise_if_cancelled(self._cancel)
        with self.tracer.step(CACHE_STAGE) as stage:
            if answer := self._engine.answers.get(key, stage) if key else None:
                stage.details["hit"] = True
                self._spans.answered(answer)
        return answer

    def _caching(
        self, pieces: Iterator[str | Answer], key: str | None, key_now: Callable[[], str | None]
    ) -> Iterator[str | Answer]:
        """Keep the answer, unless the documents changed on the way, or a part of the search was down."""
        for piece in pieces:
            if isinstance(piece, Answer) and key and key == key_now() and INDEX_IS_DOWN not in piece.trace.notes:
                self._engine.answers.put(key, piece)
            yield piece

    def _search_to_answer(self, question: Question, answerer: Answerer, *, is_for_prompt: bool) -> SearchResult:
        plan = self._planner.plan(question, self.tracer, may_summarise=True)
        search_by = partial(self._search_for_prompt, question) if is_for_prompt else self._search
        result = search_by(plan)
        if answerer.needs_another_search(result) and (other_plan := self._replan(plan)):
            return search_by(other_plan)
        return result

    def _replan(self, failed: Plan) -> Plan | None:
        """The plan in other words, once for each question."""
        if self._has_replanned:
            return None
        self._has_replanned = True
        return self._planner.replan(failed, self.tracer)

    def _search_for_prompt(self, question: Question, plan: Plan) -> SearchResult:
        """Search for the `k` passages, and unless the user chose `k`, for as many more as the prompt has room for."""
        if self._is_k_given or plan.is_summary:
            return self._search(plan)
        llm = self._llm_if_named()
        result = self._search(plan, filling_settings(self._settings, llm))
        fitting = count_sent(question, result, self._settings, llm)
        return first_passages(result, max(fitting, self._settings.k))

    def _search(self, plan: Plan, settings: Settings | None = None, *, is_to_answer: bool = True) -> SearchResult:
        raise_if_cancelled(self._cancel)
        settings = settings or self._settings
        with (
            self._spans.retrieval([query.text for query in plan.queries]) as found,
            self._engine.store.search() as searcher,
        ):
            generation = searcher.generation()
            assert generation is not None
            embedder = self._engine.models.embedder(generation.recipe, settings)
            retriever = Retriever(
                searcher, generation, self._scope, embedder, self._reranker, settings, self.tracer, AFTER_SCORING
            )
            result = search(retriever, plan)
            found += result.passages
            return with_missing_terms(retriever, result) if is_to_answer else result

    def _pieces(self, question: Question, result: SearchResult, answerer: Answerer) -> Iterator[str | Answer]:
        raise_if_cancelled(self._cancel)
        reply = yield from answerer.answer(question, result, self.tracer)
        if isinstance(reply, Declined) and (plan := self._replan(result.plan)):
            reply, result = yield from self._try_again(question, plan, answerer, reply, result)
        answer = build_answer(reply, self._as_sent(question, result), self.trace)
        self._spans.answered(answer)
        if answer.refused:
            yield answer.text
        yield answer

    def _try_again(
        self, question: Question, plan: Plan, answerer: Answerer, declined: Refusal, first: SearchResult
    ) -> Generator[str, None, tuple[Reply | Refusal, SearchResult]]:
        """Search by another plan, and ask again if that finds new text. Returns the reply that stands."""
        second = self._search_for_prompt(question, plan)
        if has_new_text(self._as_sent(question, second), self._as_sent(question, first)):
            # The reply is checked against the user's question, and the missing terms are the user's too.
            missing = [term for part in first.parts for term in part.missing]
            second = replace(second, plan=first.plan, parts=[replace(part, missing=missing) for part in second.parts])
            reply = yield from answerer.answer(question, second, self.tracer)
            if isinstance(reply, Reply) or reply.closest:
                return reply, second
        self.tracer.planned([query.text for query in first.plan.queries])
        return declined, first

    def _as_sent(self, question: Question, result: SearchResult) -> SearchResult:
        """The result without the passages that an LLM's prompt has no room for."""
        if not self._has_llm:
            return result
        return first_passages(result, count_sent(question, result, self._settings, self._llm()))

    def _llm_planner(self) -> Planner:
        from openbook.planning.llm import LLMPlanner  # its cues are slow to compile

        return LLMPlanner(self._llm)

    def _answerer(self, *, is_streaming: bool) -> Answerer:
        engine, scope, settings = self._engine, self._scope, self._settings
        return answerer_for(engine, scope, settings, self._reranker, self._cancel, is_streaming=is_streaming)

    def _llm(self) -> LLMClient:
        llm = self._engine.models.llm(self._settings)
        assert llm is not None
        return LLMClient(llm, self._cancel)

    def _llm_if_named(self) -> LLMClient | None:
        return self._llm() if self._has_llm else None


def _within(call: ExitStack, pieces: Iterator[str | Answer]) -> Iterator[str | Answer]:
    """The pieces, after which the call ends."""
    with call:
        yield from pieces
