"""Has an LLM write the answer from the passages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook.answering.answer import NOTHING_RELEVANT, refusal_under
from openbook.answering.extractive.answerer import selector_for
from openbook.answering.extractive.conflicts import as_conflicts, describe_conflict, disagreeing, rivals_of
from openbook.answering.extractive.features import Asked
from openbook.answering.extractive.quotes import Quote, quote_of
from openbook.answering.generative.budget import prompt_for
from openbook.answering.generative.closest import closest_text
from openbook.answering.generative.declining import Stance
from openbook.answering.generative.reply import ReplyStream
from openbook.answering.generative.writer import write_checked
from openbook.answering.passages import NumberedPassage
from openbook.answering.relevance import relevant
from openbook.answering.verification.claim_checker import ClaimChecker
from openbook.config.settings import Settings
from openbook.core.llm import LLMClient
from openbook.core.odds import logit, sigmoid
from openbook.core.protocols import Reranker, Verifier
from openbook.core.stages import Answering, Part, Question, Refusal, SearchResult
from openbook.core.trace import Tracer

_BARELY_RELEVANT = -10.0  # the log-odds at which an LLM's answer has a confidence of 0.5


@dataclass(frozen=True)
class GenerativeAnswerer:
    settings: Settings
    llm: LLMClient
    reranker: Reranker | None
    verifier: Verifier | LLMClient | None
    is_streaming: bool

    def needs_another_search(self, result: SearchResult) -> bool:
        return not self._has_relevant_passage(result) or _confidence(result) < min(0.5, self.settings.min_confidence)

    def answer(self, question: Question, result: SearchResult, tracer: Tracer) -> Answering:
        if not self._has_relevant_passage(result):
            return NOTHING_RELEVANT
        confidence = _confidence(result)
        if refusal := refusal_under(self.settings.min_confidence, confidence):
            return refusal
        prompt = prompt_for(question, result, self.settings, self.llm, tracer)
        # A model may not notice that its passages disagree, so the disagreement is told ahead of its words.
        query, best = result.parts[-1].query, prompt.passages[: self.settings.k]
        sides = [] if result.plan.is_summary else self._conflict(result.parts[-1], best, tracer)
        opening = f"{describe_conflict(sides)}\n\n" if sides else ""
        queries = [each.text for each in result.plan.queries]
        typed = [turn["content"] for turn in question.history if turn["role"] == "user"]
        checker = ClaimChecker(prompt.passages, " ".join(queries), self.verifier, "\n".join([*typed, question.text]))
        stance = Stance(queries, checker.evidence.words)
        reply = ReplyStream(self.llm, prompt.messages, self.settings, tracer, is_streaming=self.is_streaming)
        written = yield from write_checked(reply, checker, stance, opening, self.settings, tracer)
        if isinstance(written, Refusal):
            return replace(written, closest=closest_text(query, prompt.passages))
        citations = [side.citation for side in sides]
        citations += [citation for citation in written.citations if citation not in citations]
        return replace(written, citations=citations, confidence=confidence, conflicts=as_conflicts(sides))

    def _has_relevant_passage(self, result: SearchResult) -> bool:
        return bool(relevant(result.passages, self.settings.min_relevance))

    def _conflict(self, part: Part, passages: Sequence[NumberedPassage], tracer: Tracer) -> list[Quote]:
        """The sides, if the likeliest passages answer differently."""
        if len({passage.doc_id for passage in passages}) < 2:
            return []
        asked = Asked(part.query, part.language)
        selector = selector_for(self.settings, self.reranker, None, part, tracer)
        best, *others = selector.choose(asked, selector.describe(asked, passages, part.chunks))
        rivals = [rival for rival in rivals_of(part.query, best, others) if rival.probability >= 0.4]
        sides = disagreeing(part.query, best, rivals)
        return [quote_of(side.excerpt) for side in sides] if len(sides) > 1 else []


def _confidence(result: SearchResult) -> float:
    """Judge by relevance alone, so that a refusal costs no call. The bar is low, since an LLM can decline too."""
    return sigmoid((max(logit(passage.relevance) for passage in result.passages) - _BARELY_RELEVANT) / 4)
