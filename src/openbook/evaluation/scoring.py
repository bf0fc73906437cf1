"""One question's scores. A measure that it has no label for is left out."""

from collections.abc import Sequence

from openbook.evaluation import metrics
from openbook.evaluation.gold import Gold, folded
from openbook.evaluation.metrics import Located
from openbook.evaluation.questions import Question
from openbook.types import Answer

RANKING_DEPTH = 20
STAGES = ("keyword", "dense", "fused", "reranked")
_LONGEST_LITERAL_ANSWER = 6


def recall(ranked: Sequence[Located], gold: Gold, depth: int) -> float:
    """By evidence where the question has some, and else by document."""
    if gold.evidence or not gold.documents:
        return float(metrics.covers(metrics.first(ranked, depth), gold.places))
    return metrics.document_recall([found.doc_id for found in ranked], gold.documents, depth)


def is_relevant(found: Located, gold: Gold) -> bool:
    return (
        metrics.overlaps(found, gold.places) if gold.evidence or not gold.documents else found.doc_id in gold.documents
    )


def is_retrieved(ranges: Sequence[Located], gold: Gold) -> bool:
    return metrics.covers(ranges, gold.places) if gold.places else any(r.doc_id in gold.documents for r in ranges)


def has_retrieval_labels(gold: Gold) -> bool:
    return bool(gold.evidence or gold.documents) and not gold.is_lost


def retrieval_scores(passages: Sequence[Located], deep: Sequence[Located], gold: Gold, k: int) -> dict[str, float]:
    """`deep` is a longer ranking of the same search, for the measures that look past k."""
    scores, doc_ids = {}, [passage.doc_id for passage in passages]
    for depth in sorted({min(k, 5), k}):
        if gold.evidence:
            scores[f"recall@{depth}"] = recall(passages, gold, depth)
        if gold.documents:
            scores[f"doc_recall@{depth}"] = metrics.document_recall(doc_ids, gold.documents, depth)
        scores[f"precision@{depth}"] = metrics.precision([is_relevant(passage, gold) for passage in passages], depth)
    if gold.evidence:
        context = metrics.first(passages, k)
        scores["context_recall"] = sum(metrics.covers(context, places) for places in gold.evidence) / len(gold.evidence)
    scores["mrr"] = metrics.reciprocal_rank(is_relevant(passage, gold) for passage in deep[:RANKING_DEPTH])
    if gold.documents:
        ranked = list(dict.fromkeys(passage.doc_id for passage in deep[:RANKING_DEPTH]))
        scores["ndcg@10"] = metrics.ndcg(ranked, gold.documents, 10)
    return scores


def is_correct(answer: Answer, question: Question, gold: Gold) -> bool | None:
    """None when there is nothing to tell by.

    A short answer must be in the text. Nobody expects a long one word for word, so citing it is enough.
    """
    if answer.refused:
        return False
    said = f"{answer.short or ''} {answer.text}"
    if metrics.contains(said, question.answers) or any(folded(a) in folded(said) for a in question.answers):
        return True
    if any(len(folded(expected).split()) <= _LONGEST_LITERAL_ANSWER for expected in question.answers):
        return False
    if gold.places or (gold.documents and not question.answers):
        return is_retrieved(answer.citations, gold)
    return False if question.answers else None


def generation_scores(answer: Answer, question: Question, gold: Gold, correct: bool | None) -> dict[str, float]:
    scores = {}
    if answer.verification and (claims := [claim for claim in answer.verification.claims if claim.checked]):
        scores["faithfulness"] = sum(claim.supported for claim in claims) / len(claims)
    if question.answerable is False:
        scores["right_refusals"] = float(answer.refused)
    if not question.answerable or (gold.is_lost and (question.quotes or question.spans)):
        return scores
    scores["wrong_refusals"] = float(answer.refused)
    if correct is not None and (question.answers or gold.doc_ids):
        scores["correct"] = float(correct)
        if is_retrieved(answer.passages, gold):
            scores["correct_given_retrieval"] = float(correct)
    if question.answers:
        scores["contains"] = float(
            not answer.refused and metrics.contains(answer.short or answer.text, question.answers)
        )
    if gold.evidence:
        scores["cites_gold"] = float(any(is_relevant(citation, gold) for citation in answer.citations))
    if has_retrieval_labels(gold) and answer.citations:
        scores["citation_precision"] = sum(is_relevant(c, gold) for c in answer.citations) / len(answer.citations)
    return scores
