"""Describes statements and excerpts by the numbers that the selector's two models weigh."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from openbook.answering.extractive.excerpts import Excerpt
from openbook.answering.extractive.identifiers import identifiers
from openbook.answering.passages import NumberedPassage, Statement
from openbook.core.odds import logit
from openbook.core.stages import ScoredChunk
from openbook.text.english.quoting import ASKS_FOR_A_FIGURE, EVERYDAY_STEMS, GENERIC_STEMS
from openbook.text.inline import without_markup
from openbook.text.questions import QuestionType, asking_sentence, question_type
from openbook.text.words import content_stems, is_negated, stems

SIMILARITY = "similarity"
"""The one feature whose scale is the embedder's own, and so needs weights that were fitted for that."""


class Asked:
    """A question, as the features need it."""

    def __init__(self, text: str, language: str, missing: Sequence[str] = ()) -> None:
        self.text, self.language, self.missing = text, language, missing
        self.asking = asking_sentence(text)
        self.terms = set(content_stems(text, language))
        self.asking_terms = set(content_stems(self.asking, language))
        self.phrases = set(pairwise(stems(text, language)))
        self.identifiers = identifiers(text)
        self.type = question_type(text)
        self.wants_figure = ASKS_FOR_A_FIGURE.search(self.asking) is not None

    @property
    def is_about_the_unknown(self) -> bool:
        """Whether it wants a yes or a no about a thing that no document names. Any like rule would pass for one."""
        subject = self.asking_terms - EVERYDAY_STEMS - GENERIC_STEMS
        return self.type is QuestionType.YES_NO and bool(subject) and subject <= set(stems(" ".join(self.missing)))


def statement_features(
    asked: Asked, passages: Sequence[NumberedPassage], chunks: Sequence[ScoredChunk]
) -> list[dict[str, float]]:
    """One row for each statement of the passages, in order. No model is needed for these."""
    statements = [statement for passage in passages for statement in passage.statements]
    words = [stems(statement.prose.text, asked.language) for statement in statements]
    counts = Counter(stem for each in words for stem in asked.terms.intersection(each))
    # Rarity among these statements, which tells them apart, and owes nothing to documents out of view.
    idf = {term: math.log((len(statements) + 1) / (counts[term] + 0.5)) for term in sorted(asked.terms)}

    def coverage(found: Sequence[str], terms: set[str]) -> float:
        weights = {term: weight for term, weight in idf.items() if term in terms}
        return sum(weight for term, weight in weights.items() if term in found) / (sum(weights.values()) or 1)

    best_similarity = max(_similarity(passage, passages) for passage in passages)
    rows: list[dict[str, float]] = []
    for rank, passage in enumerate(passages):
        first, after = len(rows), len(rows) + len(passage.statements)
        lead = stems(passage.lead, asked.language)
        shared = {
            "log_rank": math.log(1 + rank),
            "passage_score": passage.score - passages[0].score,
            "passage_relevance": logit(passage.relevance),
            "passage_similarity": _similarity(passage, passages) - best_similarity,
            "passage_coverage": coverage([stem for each in words[first:after] for stem in each] + lead, asked.terms),
            "heading_coverage": coverage(lead, asked.terms),
            "log_statements": math.log(len(passage.statements)),
        }
        for index, statement in enumerate(passage.statements):
            own, before = words[first + index], passage.statements[index - 1] if index else None
            neighbours = [*words[max(first, first + index - 1) : min(after, first + index + 2)]]
            rows.append(
                shared
                | _chunk_scores(statement, chunks)
                | _form(asked, statement, before)
                | {
                    "coverage": coverage(own, asked.terms),
                    "asking_coverage": coverage(own, asked.asking_terms),
                    "nearby_coverage": coverage([stem for each in neighbours for stem in each], asked.terms),
                    "phrases": math.log(1 + len(asked.phrases.intersection(pairwise(own)))),
                    "is_first": float(index == 0),
                }
            )
    return rows


def match_features(matches: Sequence[float]) -> list[dict[str, float]]:
    """One row for each of a passage's statements, from the reranker's scores for them."""
    best = max(matches)
    return [
        {"best_match": best, "match": match - best, "match_before": before - best, "match_after": after - best}
        for before, match, after in zip([matches[0], *matches[:-1]], matches, [*matches[1:], matches[-1]], strict=True)
    ]


def excerpt_features(
    asked: Asked, excerpt: Excerpt, match: float, passages: Sequence[NumberedPassage]
) -> dict[str, float]:
    """Describe the excerpt of one of these passages."""
    relevance = max(match, logit(excerpt.passage.relevance))
    return {
        "statement_odds": max(-5.0, min(2.0, logit(excerpt.probability))),  # one passage alone has it all
        "relevance": relevance,
        SIMILARITY: 10 * _similarity(excerpt.passage, passages),  # on the others' scale, as one penalty holds for all
        "is_mostly_missing": float(len(asked.missing) >= len(asked.asking_terms) / 2),
        "has_missing_name": float(any(not term.islower() or not term.isalpha() for term in asked.missing)),
        "is_yes_no": float(asked.type is QuestionType.YES_NO),
        # The judge tends to answer the question itself, and so says "no" to a text that answers with a no.
        "is_denial": float(asked.type is QuestionType.YES_NO and is_negated(excerpt.focus.text)),
        "yes_no_relevance": relevance if asked.type is QuestionType.YES_NO else 0.0,
        "is_how_to": float(asked.type is QuestionType.HOW_TO),
        "is_topic": float(asked.type is QuestionType.TOPIC),
    }


def judgement_features(judgement: float, judgements: Sequence[float]) -> dict[str, float]:
    """The judge's view of one excerpt, beside its views of them all. Its "no" may count for more than its "yes"."""
    return {"judgement": judgement, "judged_no": min(0.0, judgement), "judgement_gap": judgement - max(judgements)}


def reading_features(asked: Asked, margin: float) -> dict[str, float]:
    """The reader's margin, and the same again for a fact: no short span answers the other types of question."""
    bounded = max(-10.0, min(10.0, margin))
    return {"margin": bounded, "fact_margin": bounded if asked.type is QuestionType.FACT else 0.0}


def _chunk_scores(statement: Statement, chunks: Sequence[ScoredChunk]) -> dict[str, float]:
    """How far the statement's own chunk is behind the best one of its passage."""
    passage = statement.passage
    offset = passage.start + statement.start
    own = next((c for c in chunks if c.doc_id == passage.doc_id and c.start <= offset < c.end), None)
    if own is None:
        return {"is_unranked": 1.0}
    return {
        "chunk_score": min(0.0, own.score - passage.score),
        "chunk_relevance": logit(own.relevance) - logit(passage.relevance),
        "chunk_similarity": own.similarity - passage.similarity if own.similarity and passage.similarity else 0.0,
    }


def _form(asked: Asked, statement: Statement, before: Statement | None) -> dict[str, float]:
    """What a statement looks like, and how that suits the question."""
    text, kind = statement.prose.text, statement.block.kind
    is_link = statement.text.rstrip(".").endswith(")") and len(without_markup(statement.text)) < len(statement.text) / 2
    return {
        "log_length": math.log(10 + min(len(text), 400)),
        "introduces": float(text.endswith((":", "?"))),
        "is_introduced": float(before is not None and before.prose.text.endswith((":", "?"))),
        "is_link": float(is_link),
        "is_item": float(kind == "list"),
        "is_row": float(kind == "table"),
        "is_code": float(kind == "code"),
        "how_to_step": float(asked.type is QuestionType.HOW_TO and kind in ("list", "code")),
        "wanted_figure": float(asked.wants_figure and any(map(str.isdigit, text.lstrip("0123456789.) ")))),
        "has_code": float(bool(asked.identifiers and asked.identifiers & identifiers(statement.text))),
    }


def _similarity(passage: NumberedPassage, passages: Sequence[NumberedPassage]) -> float:
    """Its scaled cosine. One that dense search did not fetch counts as the worst."""
    if passage.similarity is not None:
        return passage.similarity
    return min((other.similarity for other in passages if other.similarity is not None), default=0.0)
