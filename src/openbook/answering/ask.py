"""Decides between a refusal, a quoted answer and a written one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from openbook.answering.extracted import Extractor
from openbook.answering.statements import Source, sources_of
from openbook.answering.written import write
from openbook.odds import logit, sigmoid
from openbook.protocols import LLM, Reader, Reranker
from openbook.settings import Settings
from openbook.text.words import codes
from openbook.types import Answer, Message, Passages

REFUSAL = "I don't know. The documents don't answer this."
_BARELY_RELEVANT = -10.0  # the log-odds at which an LLM's answer has a confidence of 0.5


@dataclass(frozen=True)
class Answerer:
    settings: Settings
    reranker: Reranker | None
    reader: Reader | None
    llm: LLM | None

    def stream(self, question: str, history: Sequence[Message], passages: Passages) -> Iterator[str | Answer]:
        answer = Answer("", passages=list(passages), trace=passages.trace)
        sources = sources_of(passages)
        if not any(passage.relevance >= self.settings.min_relevance for passage in passages):
            answer.reason = "No passage is relevant to the question."
        elif self.llm:
            yield from self._write(answer, question, history, sources, self.llm)
        else:
            yield from self._extract(answer, passages.trace.queries[-1], sources)
        if not answer.citations:
            answer.refused, answer.text = True, REFUSAL
            yield answer.text
        yield answer

    def _extract(self, answer: Answer, question: str, sources: Sequence[Source]) -> Iterator[str]:
        if unknown := _unknown_code(question, sources):
            answer.reason = f"No passage mentions {unknown}."
            return
        extractor = Extractor(self.reranker, self.reader, answer.trace)
        relevant = [source for source in sources if source.passage.relevance >= self.settings.min_relevance]
        finding, answer.confidence = extractor.find(question, relevant)
        if self._is_sure_enough(answer):
            extractor.quote(answer, question, finding)
            yield answer.text

    def _write(
        self, answer: Answer, question: str, history: Sequence[Message], sources: Sequence[Source], llm: LLM
    ) -> Iterator[str]:
        answer.confidence = sigmoid((max(logit(s.passage.relevance) for s in sources) - _BARELY_RELEVANT) / 4)
        if self._is_sure_enough(answer):
            for piece in write(answer, question, history, sources, llm, self.settings):
                answer.text += piece
                yield piece
            answer.confidence *= bool(answer.citations)

    def _is_sure_enough(self, answer: Answer) -> bool:
        if answer.confidence < (least := self.settings.min_confidence):
            answer.reason = (
                f"The best answer's confidence is {answer.confidence:.3g}, under min_confidence ({least:g})."
            )
        return answer.reason is None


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
