"""Picks the excerpt that answers, and gives the probability that it is right, by three linear models.

`statement` spreads a probability over the passages' statements, from which each passage's excerpt is cut. `excerpt`
chooses among the likeliest excerpts, once the judge has seen them. `confidence` adds the reader's view of the winner.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from openbook.answering.extractive.context import needed
from openbook.answering.extractive.excerpts import LONGEST_ANSWER, Excerpt, cut_excerpt
from openbook.answering.extractive.features import (
    Asked,
    excerpt_features,
    judgement_features,
    match_features,
    reading_features,
    statement_features,
)
from openbook.answering.extractive.identifiers import unknown_identifier
from openbook.answering.extractive.spans import Reading, read_excerpt
from openbook.answering.passages import NumberedPassage, Statement
from openbook.answering.weights import Features, Weights, fitted_weights, log_odds
from openbook.core.odds import logit, sigmoid
from openbook.core.protocols import Judge, Reader, Reranker, is_local
from openbook.core.stages import ScoredChunk
from openbook.core.trace import Tracer
from openbook.text.questions import QuestionType, normalise_question
from openbook.text.words import stems
from openbook.types import Ranked

_JUDGE_PROMPT = "{text}\nQuestion: {question}\nDoes the text above contain the answer to this question? Yes or no?"
_MOST_JUDGED = 3
_USUAL_PASSAGES = 5  # whoever raises `k` past this wants the further passages looked at
_SHORTLISTED = 12  # statements of that many passages
_WORTH_JUDGING = 0.15  # of the likeliest excerpt's probability
_SURE_MARGIN = 2.0
_RULED_OUT = 10.0  # in log-odds
_STATEMENTS_TRACED = 10

# For models that nothing was fitted to: trust the rankers' own log-odds, and the reader's where there is one.
_PLAIN_WEIGHTS: dict[str, Weights] = {
    "statement": {
        "match": 1.0,
        "best_match": 1.0,
        "passage_relevance": 0.5,
        "passage_score": 4.0,
        "coverage": 3.0,
        "has_code": 4.0,
    },
    "excerpt": {"bias": 0.3, "relevance": 0.33, "statement_odds": 0.1},
    "confidence": {"bias": 0.3, "relevance": 0.33, "margin": 0.1, "fact_margin": 0.2},
}


def selector_weights(reranker: str, reader: str, embedder: str = "none") -> dict[str, Weights]:
    """The weights that were fitted for the most of these models, and plain ones for the rest."""
    weights, models = dict(_PLAIN_WEIGHTS), {}
    for role, name in (("reranker", reranker), ("reader", reader), ("embedder", embedder)):
        models[role] = name
        weights |= fitted_weights("selector", models) or {}
    return weights


@dataclass(frozen=True)
class Choice:
    """An excerpt that may answer."""

    excerpt: Excerpt
    match: float
    """The log-odds that its best statement is relevant."""
    features: Features
    probability: float
    """That it holds the answer."""
    short: str | None = None


@dataclass(frozen=True)
class Statements:
    """Every statement of some passages, in order, with the reranker's score and its features."""

    passages: Sequence[NumberedPassage]
    matches: Mapping[Statement, float]
    features: Sequence[Features]

    def best_match(self, excerpt: Excerpt) -> float:
        return max(self.matches[statement] for statement in excerpt.statements)


@dataclass(frozen=True)
class Selector:
    reranker: Reranker | None
    reader: Reader | None
    weights: Mapping[str, Weights]
    tracer: Tracer

    def describe(
        self, asked: Asked, passages: Sequence[NumberedPassage], chunks: Sequence[ScoredChunk], *, in_full: bool = False
    ) -> Statements:
        """Score and describe the passages' statements. Unless `in_full`, a local reranker gets only the likeliest."""
        statements = [statement for passage in passages for statement in passage.statements]
        features = dict(zip(statements, statement_features(asked, passages, chunks), strict=True))
        with self.tracer.stage("sentences") as stage:
            is_shortlisted = not in_full and self.reranker and is_local(self.reranker)
            scored = self._shortlist(passages, features) if is_shortlisted else statements
            scores = dict(zip(scored, self._matches(asked, scored), strict=True))
            best = sorted(scored, key=lambda statement: -scores[statement])[:_STATEMENTS_TRACED]
            stage.candidates = [_traced(each.passage, each.start, each.end, scores[each]) for each in best]
        matches = dict.fromkeys(statements, min(scores.values())) | scores
        matched = [row for passage in passages for row in match_features([matches[s] for s in passage.statements])]
        return Statements(passages, matches, [own | row for own, row in zip(features.values(), matched, strict=True)])

    def choose(self, asked: Asked, statements: Statements, longest: int = LONGEST_ANSWER) -> list[Choice]:
        """Cut an excerpt from each passage, and judge the likeliest. The best comes first, and the unjudged last."""
        with self.tracer.stage("selector") as stage:
            excerpts = self._excerpts(asked, statements, longest)
            judged = self._worth_judging(excerpts)
            judgements = self._judge(asked, judged)
            choices = []
            for index, excerpt in enumerate(judged):
                features = excerpt_features(asked, excerpt, statements.best_match(excerpt), statements.passages)
                if judgements:
                    features |= judgement_features(judgements[index], judgements)
                probability = sigmoid(log_odds(self.weights["excerpt"], features))
                choices.append(Choice(excerpt, statements.best_match(excerpt), features, probability))
            choices.sort(key=lambda choice: -choice.probability)
            stage.candidates = [_traced_choice(choice) for choice in choices]
            stage.details = {"features": [_rounded(choice.features) for choice in choices], "missing": [*asked.missing]}
        return choices + [Choice(each, statements.best_match(each), {}, 0.0) for each in excerpts[len(judged) :]]

    def read(self, asked: Asked, choice: Choice) -> Choice:
        """Have the reader find the answer's span, which also settles the probability."""
        if self.reader is None:
            return choice
        with self.tracer.stage("reader") as stage:
            reading = read_excerpt(self.reader, asked.text, choice.excerpt)
            features = {**choice.features, **reading_features(asked, reading.margin)}
            probability = sigmoid(log_odds(self.weights["confidence"], features))
            choice = _with_span(asked, replace(choice, features=features, probability=probability), reading)
            stage.candidates, stage.details = [_traced_choice(choice)], {"margin": round(reading.margin, 3)}
        return choice

    def _shortlist(
        self, passages: Sequence[NumberedPassage], features: Mapping[Statement, Features]
    ) -> list[Statement]:
        """Each passage's likeliest statement, and the likeliest others, by the features that cost nothing."""
        scores = {statement: log_odds(self.weights["statement"], own) for statement, own in features.items()}
        leaders = [max(passage.statements, key=scores.__getitem__) for passage in passages]
        ranked = dict.fromkeys([*leaders, *sorted(scores, key=lambda statement: -scores[statement])])
        return [*ranked][: _SHORTLISTED * max(len(passages), _USUAL_PASSAGES) // _USUAL_PASSAGES]

    def _matches(self, asked: Asked, statements: Sequence[Statement]) -> list[float]:
        """The log-odds that each statement is relevant. With no reranker, by the question's words that it lacks."""
        if self.reranker:
            return self.reranker.score(asked.text, [f"{s.passage.lead}: {s.prose.text}" for s in statements])
        lacking = [len(asked.terms - set(stems(s.prose.text, asked.language))) for s in statements]
        return [
            logit(statement.passage.relevance) - 6 * count / max(1, len(asked.terms))
            for statement, count in zip(statements, lacking, strict=True)
        ]

    def _excerpts(self, asked: Asked, statements: Statements, longest: int) -> list[Excerpt]:
        scores = [
            log_odds(self.weights["statement"], features) - _RULED_OUT * _is_another_row(asked, statement)
            for statement, features in zip(statements.matches, statements.features, strict=True)
        ]
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        probabilities = dict(zip(statements.matches, (each / total for each in odds), strict=True))
        excerpts = []
        for passage in statements.passages:
            own = [probabilities[statement] for statement in passage.statements]
            excerpts.append(cut_excerpt(passage, own, longest, is_how_to=asked.type is QuestionType.HOW_TO))
        return sorted(excerpts, key=lambda excerpt: -excerpt.probability)

    def _worth_judging(self, excerpts: list[Excerpt]) -> list[Excerpt]:
        if not isinstance(self.reader, Judge) or len(excerpts) > _USUAL_PASSAGES:
            return excerpts
        least = _WORTH_JUDGING * excerpts[0].probability
        return [excerpt for excerpt in excerpts[:_MOST_JUDGED] if excerpt.probability >= least]

    def _judge(self, asked: Asked, excerpts: Sequence[Excerpt]) -> list[float]:
        if not isinstance(self.reader, Judge):
            return []
        question = normalise_question(asked.text)
        return self.reader.judge([_JUDGE_PROMPT.format(text=each.prose.text, question=question) for each in excerpts])


def _is_another_row(asked: Asked, statement: Statement) -> bool:
    """Whether it is the row for Valve 165, when the question is about Valve 166. To the models, those are alike."""
    is_row = statement.block.kind == "table"
    return bool(is_row and asked.identifiers and unknown_identifier(asked.text, statement.prose.text))


def _with_span(asked: Asked, choice: Choice, reading: Reading) -> Choice:
    """For a fact that the reader is sure of, its span is the short answer, and its statement is the deciding one.

    Where the statement model chose that one too, the quote is cut down to it.
    """
    if asked.type is not QuestionType.FACT or reading.span is None or reading.margin < 0:
        return choice
    excerpt, (start, end) = choice.excerpt, reading.span
    focus = next((statement for statement in excerpt.statements if start < statement.end), excerpt.focus)
    do_models_agree = focus is excerpt.focus
    if focus.block.kind == "list" and not (do_models_agree and excerpt.is_focused):
        return choice  # a reader gives one item where the list is the answer
    excerpt = replace(excerpt, focus=focus, is_focused=True)
    if do_models_agree and reading.margin >= _SURE_MARGIN:
        first, last = needed(focus)
        excerpt = replace(excerpt, start=max(excerpt.start, first), end=max(end, min(excerpt.end, last)))
    return replace(choice, excerpt=excerpt, short=excerpt.passage.text[start:end])


def _traced_choice(choice: Choice) -> Ranked:
    return _traced(choice.excerpt.passage, choice.excerpt.start, choice.excerpt.end, choice.probability)


def _traced(passage: NumberedPassage, start: int, end: int, score: float) -> Ranked:
    return Ranked(passage.doc_id, passage.start + start, passage.start + end, round(score, 3))


def _rounded(features: Features) -> dict[str, float]:
    return {name: round(value, 3) for name, value in features.items()}
