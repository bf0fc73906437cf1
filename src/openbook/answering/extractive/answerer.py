"""Gives a quote for each part of the question, or says which part was not found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook.answering.answer import NOTHING_RELEVANT, refusal_under
from openbook.answering.closest import LONGEST_CLOSEST, closest_around
from openbook.answering.extractive.conflicts import as_conflicts, describe_conflict, disagreeing, rivals_of
from openbook.answering.extractive.excerpts import LONGEST_ANSWER, Excerpt, excerpt_at
from openbook.answering.extractive.features import Asked
from openbook.answering.extractive.identifiers import unknown_identifier
from openbook.answering.extractive.quotes import quote_of
from openbook.answering.extractive.selector import Choice, Selector, selector_weights
from openbook.answering.extractive.special_cases import special_case
from openbook.answering.passages import NumberedPassage
from openbook.answering.relevance import relevant
from openbook.config.presets import knows
from openbook.config.settings import Settings, model_name
from openbook.core.protocols import Reader, Reranker
from openbook.core.stages import Answering, Part, Question, Refusal, Reply, SearchResult
from openbook.core.trace import Tracer
from openbook.text.markers import escape_markers
from openbook.text.questions import asking_sentence, subject_to_summarise
from openbook.types import Citation

_NEEDS_AN_LLM = "A summary has to be written, which takes an LLM. Add --llm, such as --llm ollama:qwen3."
_WORTH_SHOWING = 0.05  # under this probability, the closest text would only mislead
_WORTH_READING = 0.5  # of `min_confidence`. The reader seldom doubles a probability, and is then often wrong
_LEAST_RELEVANCE_OF_A_CLAUSE = 0.9


@dataclass(frozen=True)
class _Found:
    """The answer to one part."""

    confidence: float
    sides: Sequence[Choice]
    """One, unless documents disagree."""
    before: Excerpt | None = None
    """What to quote first: a special case of the answer, or the sentence that names what a bridge question is about."""


@dataclass(frozen=True)
class ExtractiveAnswerer:
    settings: Settings
    reranker: Reranker | None
    reader: Reader | None

    def needs_another_search(self, result: SearchResult) -> bool:
        return False

    def answer(self, question: Question, result: SearchResult, tracer: Tracer) -> Answering:
        if subject_to_summarise(question.text):
            return Refusal(_NEEDS_AN_LLM, text=_NEEDS_AN_LLM)
        found = [self._answer_part(part, result, tracer) for part in result.parts]
        refusals = [each for each in found if isinstance(each, Refusal)]
        if len(refusals) == len(found):
            return max(refusals, key=lambda refusal: refusal.confidence)
        reply = _reply(result.parts, found)
        yield reply.text
        return reply

    def _answer_part(self, part: Part, result: SearchResult, tracer: Tracer) -> _Found | Refusal:
        longest = LONGEST_ANSWER // min(2, len(result.parts))
        if (hop := part.hop) and isinstance(across := self._select(hop.part, longest, tracer), _Found):
            anchor = NumberedPassage(hop.number, result.passages[hop.number - 1])
            return replace(across, before=excerpt_at(anchor, hop.start, hop.end))
        return _named_clause(part) or self._select(part, longest, tracer)

    def _select(self, part: Part, longest: int, tracer: Tracer) -> _Found | Refusal:
        passages = [NumberedPassage(number, passage) for number, passage in part.passages.items()]
        if code := unknown_identifier(part.query, " ".join(f"{p.lead} {p.text}" for p in passages)):
            tracer.open_stage("unknown_code").details["code"] = code
            return Refusal(f"No passage mentions {code}.")
        passages = relevant(passages, self.settings.min_relevance)
        if not passages:
            return NOTHING_RELEVANT
        asked = Asked(part.query, part.language, part.missing)
        if asked.is_about_the_unknown:
            tracer.open_stage("unknown_subject").details["missing"] = list(part.missing)
            return Refusal("No document names what is asked about.")
        selector = selector_for(self.settings, self.reranker, self.reader, part, tracer)
        best, *others = selector.choose(asked, selector.describe(asked, passages, part.chunks), longest)
        if best.probability >= _WORTH_READING * self.settings.min_confidence:
            best = selector.read(asked, best)
        refusal = refusal_under(self.settings.min_confidence, best.probability)
        if not refusal and (code := unknown_identifier(part.query, best.excerpt.prose.text)):
            tracer.open_stage("unknown_code").details["code"] = code
            refusal = Refusal(f"The likeliest text is not about {code}.", best.probability)
        if refusal:
            return replace(refusal, closest=_closest(best.excerpt) if best.probability >= _WORTH_SHOWING else None)
        # The judge says "no" to a text that answers with a no, so its word does not count against a rival.
        rivals = rivals_of(part.query, best, others)
        if best.short:
            rivals = [rival for rival in (selector.read(asked, rival) for rival in rivals) if rival.short]
        pair = special_case(asked, best, others)
        if pair and sum(len(quote_of(choice.excerpt).text) for choice in pair) <= longest:
            special, general = pair
            tracer.open_stage("special_case").details["doc_id"] = special.excerpt.passage.doc_id
            return _Found(best.probability, [replace(general, short=None)], before=special.excerpt)
        return _Found(best.probability, disagreeing(part.query, best, rivals) or [best])


def selector_for(
    settings: Settings, reranker: Reranker | None, reader: Reader | None, part: Part, tracer: Tracer
) -> Selector:
    """A selector with those of the models that know this part's language, and the weights for them."""
    if not knows(model_name(settings.reranker), part.language):
        reranker = None
    if not knows(model_name(settings.reader), part.language):
        reader = None
    has_cosines = any(passage.similarity is not None for passage in part.passages.values())
    in_use = (settings.reranker, reranker), (settings.reader, reader), (settings.embedder, has_cosines)
    names = [model_name(model if is_used else "none") for model, is_used in in_use]
    return Selector(reranker, reader, selector_weights(*names), tracer)


def _closest(excerpt: Excerpt) -> Citation:
    # A citation keeps the tags that a quote leaves out, so an excerpt may not fit.
    core = excerpt if excerpt.end - excerpt.start <= LONGEST_CLOSEST else excerpt.focus
    return closest_around(excerpt.passage, core.start, core.end)


def _named_clause(part: Part) -> _Found | None:
    """The clause that the query names, if it only asks what that says. No model is needed to look one up."""
    if part.focus is None:
        return None
    doc_id, start, end = part.focus
    for number, passage in part.passages.items():
        is_there = passage.doc_id == doc_id and passage.start <= start < passage.end
        if is_there and passage.relevance >= _LEAST_RELEVANCE_OF_A_CLAUSE:
            excerpt = excerpt_at(NumberedPassage(number, passage), start - passage.start, end - passage.start)
            return _Found(passage.relevance, [Choice(excerpt, 0.0, {}, passage.relevance)])
    return None


def _reply(parts: Sequence[Part], found: Sequence[_Found | Refusal]) -> Reply:
    """One reply from the answers to the parts."""
    answers = [each for each in found if isinstance(each, _Found)]
    excerpts = [answer.sides[0].excerpt for answer in answers if len(answer.sides) == 1]
    texts: list[str] = []
    citations: list[Citation] = []
    conflicts = []
    for part, each in zip(parts, found, strict=True):
        if isinstance(each, Refusal):
            texts.append(f"I'm not sure about this part: {escape_markers(asking_sentence(part.query))}")
            continue
        if len(each.sides) > 1:
            quotes = [quote_of(side.excerpt, side.short) for side in each.sides]
            texts.append(describe_conflict(quotes))
            conflicts += as_conflicts(quotes)
        else:
            quotes = [quote_of(one) for one in (each.before, _joined(each.sides[0].excerpt, excerpts)) if one]
            texts += [quote.text for quote in quotes]
        cited = [citation for quote in quotes for citation in (quote.citation, *quote.citations_above)]
        citations += [citation for citation in cited if citation not in citations]
    shorts = [short for answer in answers if (short := answer.sides[0].short)]
    return Reply(
        text="\n\n".join(dict.fromkeys(texts)),
        citations=citations,
        confidence=min(answer.confidence for answer in answers),
        short="; ".join(dict.fromkeys(shorts)) if len(shorts) == len(answers) else None,
        conflicts=conflicts,
    )


def _joined(excerpt: Excerpt, excerpts: Sequence[Excerpt]) -> Excerpt:
    """An excerpt together with those of other parts that overlap it, so that no text is quoted twice."""
    same = [
        other
        for other in excerpts
        if other.passage.number == excerpt.passage.number and other.start < excerpt.end and excerpt.start < other.end
    ]
    return replace(same[0], start=min(other.start for other in same), end=max(other.end for other in same))
