"""Decides between a refusal, a quoted answer and a written one."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from openbook.answering.calls import reply_room
from openbook.answering.checking.checker import Checker
from openbook.answering.conflicts import disagreeing, tell_conflict
from openbook.answering.extracted import Extractor, Quote, likeliest
from openbook.answering.prompt import Prompt, build_prompt
from openbook.answering.questions import subject_to_summarise
from openbook.answering.statements import Source, sources_of
from openbook.answering.written import Writer
from openbook.odds import logit, sigmoid
from openbook.protocols import LLM, Reader, Reranker, Verifier
from openbook.settings import Settings
from openbook.text.words import codes
from openbook.types import Answer, Message, Passages

REFUSAL = "I don't know. The documents don't answer this."
_NEEDS_AN_LLM = "A summary has to be written, which takes an LLM. Add --llm, such as --llm ollama:qwen3."
_BARELY_RELEVANT = -10.0  # the log-odds at which an LLM's answer has a confidence of 0.5


@dataclass(frozen=True)
class Answerer:
    settings: Settings
    reranker: Reranker | None
    reader: Reader | None
    llm: LLM | None
    verifier: Callable[[], Verifier | LLM | None]

    def stream(
        self, question: str, history: Sequence[Message], passages: Passages, *, is_streaming: bool
    ) -> Iterator[str | Answer]:
        answer = Answer("", passages=list(passages), trace=passages.trace)
        sources, refusal = sources_of(passages), REFUSAL
        pieces: Iterator[str] = iter(())
        if subject_to_summarise(question) and not self.llm:
            answer.reason = refusal = _NEEDS_AN_LLM
        elif not any(passage.relevance >= self.settings.min_relevance for passage in passages):
            answer.reason = "No passage is relevant to the question."
        elif self.llm:
            answer.confidence = _written_confidence(passages)
            if self._is_sure_enough(answer):
                pieces = self._write(answer, question, self.prompt(question, history, passages), self.llm, is_streaming)
        else:
            pieces = self._extract(answer, passages.trace.queries[-1], sources)
        for piece in pieces:
            answer.text += piece
            yield piece
        if not answer.citations:
            answer.refused, answer.text = True, refusal
            yield answer.text
        answer.usage = answer.trace.usage
        yield answer

    def finds_nothing(self, passages: Passages) -> bool:
        """Whether these are too far from the question to be worth showing to the LLM."""
        is_relevant = any(passage.relevance >= self.settings.min_relevance for passage in passages)
        return not is_relevant or _written_confidence(passages) < min(0.5, self.settings.min_confidence)

    def prompt(self, question: str, history: Sequence[Message], passages: Passages) -> Prompt:
        budget, template = self.settings.context_tokens, self.settings.prompt_template
        if window := getattr(self.llm, "context_window", None):
            budget = min(budget, window - reply_room(self.llm, self.settings.answer_tokens))
        return build_prompt(
            question, history, sources_of(passages), template=template, budget=budget, trace=passages.trace
        )

    def _extract(self, answer: Answer, question: str, sources: Sequence[Source]) -> Iterator[str]:
        if unknown := _unknown_code(question, sources):
            answer.reason = f"No passage mentions {unknown}."
            return
        extractor = Extractor(self.reranker, self.reader, answer.trace)
        relevant = [source for source in sources if source.passage.relevance >= self.settings.min_relevance]
        finding, answer.confidence, rivals = extractor.find(question, relevant)
        if self._is_sure_enough(answer):
            quotes = [extractor.quote(question, side) for side in disagreeing(question, finding, rivals) or [finding]]
            answer.short = quotes[0].short
            answer.citations = [] if quotes[1:] else [quotes[0].citation]
            yield tell_conflict(answer, quotes) if quotes[1:] else quotes[0].text

    def _write(self, answer: Answer, question: str, prompt: Prompt, llm: LLM, is_streaming: bool) -> Iterator[str]:
        # A model may not notice that its passages disagree, so the disagreement is told ahead of its words.
        sides = [] if subject_to_summarise(question) else self._sides(answer, answer.trace.queries[-1], prompt.sources)
        checker = Checker(prompt.sources, " ".join(answer.trace.searched), self.verifier())
        for number, piece in enumerate(Writer(llm, checker, self.settings, answer, is_streaming).write(prompt)):
            if sides and not number:
                own, answer.citations = answer.citations, []
                yield f"{tell_conflict(answer, sides)}\n\n"
                answer.citations += [citation for citation in own if citation not in answer.citations]
            yield piece
        if not answer.citations:
            answer.confidence = 0.0

    def _sides(self, answer: Answer, question: str, sources: Sequence[Source]) -> list[Quote]:
        extractor = Extractor(self.reranker, None, answer.trace)
        if len({source.passage.doc_id for source in likeliest(sources)}) < 2:
            return []
        finding, _, rivals = extractor.find(question, likeliest(sources))
        sides = disagreeing(question, finding, rivals)
        return [extractor.quote(question, side) for side in sides] if sides[1:] else []

    def _is_sure_enough(self, answer: Answer) -> bool:
        if answer.confidence < (least := self.settings.min_confidence):
            answer.reason = f"Its confidence is {answer.confidence:.3g}, under min_confidence ({least:g})."
        return answer.reason is None


def _written_confidence(passages: Passages) -> float:
    """The bar is low, since an LLM can decline too. It is known before the call, so that a refusal costs nothing."""
    return sigmoid((max(logit(passage.relevance) for passage in passages) - _BARELY_RELEVANT) / 4)


def _unknown_code(question: str, sources: Sequence[Source]) -> str | None:
    """A code that no passage has, though one has a code of the same shape. Models would take that one for it."""
    known = set(codes(" ".join(f"{source.lead} {source.passage.text}" for source in sources)))
    shapes, squeezed = set(map(_shape, known)), {re.sub(r"\W", "", code) for code in known}
    for code in codes(question):
        is_known = re.sub(r"\W", "", code) in squeezed or any(other.startswith(f"{code}.") for other in known)
        if not is_known and _shape(code) in shapes:
            return code
    return None


def _shape(code: str) -> str:
    return re.sub(r"\d+", "0", code)
