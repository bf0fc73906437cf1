"""Computes scores: fuses the retrievers, and estimates relevance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from openbook.core.odds import sigmoid
from openbook.core.records import Hit
from openbook.retrieval.candidates import Candidate, best_first
from openbook.retrieval.proximity import Proximity
from openbook.retrieval.stemming import label_stems, stemmed_text
from openbook.text.words import ENGLISH, content_stems

# Scores a hair apart say little, and would otherwise be scaled to 1 and 0.
_LEAST_SPREAD_OF_COSINES = 0.2
# Weights beside a cosine's 1. Proximity is not scaled, and spreads less than the other two.
_BM25, _PROXIMITY = 0.2, 3.0


def fuse(
    hits: Mapping[int, Hit],
    bm25: Mapping[int, float],
    similarities: Mapping[int, float],
    dense_weight: float,
    proximity: Proximity | None,
    proximity_depth: int,
) -> list[Candidate]:
    """Rank by a weighted sum of min-max scaled scores, which beats fusing ranks (Bruch, Gai and Ingber 2023).

    Among the best `proximity_depth` chunks, most of the keyword share goes to term proximity. It is squared: a chunk
    that has nearly all of the query's words together beats the cosine, and one that has a few of them does not.
    """
    keyword, dense = min_max(bm25), min_max(similarities, _LEAST_SPREAD_OF_COSINES)
    unfetched = min(dense.values(), default=0)
    # A chunk that has no vector yet is not ranked lower for it: its keyword score stands in.
    dense |= {chunk_id: keyword.get(chunk_id, 0) for chunk_id, hit in hits.items() if hit.is_pending}

    def ranked(by_words: Mapping[int, float], total: float) -> list[Candidate]:
        candidates = []
        for chunk_id, hit in hits.items():
            score = (1 - dense_weight) * by_words.get(chunk_id, 0) + dense_weight * dense.get(chunk_id, unfetched)
            candidates.append(Candidate(hit, score / total, similarities.get(chunk_id)))
        return best_first(candidates)

    plain = ranked(keyword, total=1)
    if proximity is None:
        return plain
    by_words = {chunk_id: _BM25 * keyword.get(chunk_id, 0) for chunk_id in hits}
    for candidate in plain[:proximity_depth]:
        by_words[candidate.hit.id] += _PROXIMITY * proximity.score(candidate.hit) ** 2
    return ranked(by_words, total=dense_weight + (1 - dense_weight) * (_BM25 + _PROXIMITY))


def blend(own: Sequence[Candidate], context: Sequence[Candidate], weight: float) -> list[Candidate]:
    """Add a share of what each chunk scored for the conversation so far."""
    merged = {candidate.hit.id: candidate for candidate in own}
    for candidate in context:
        known = merged.get(candidate.hit.id, Candidate(candidate.hit, 0.0))
        merged[candidate.hit.id] = replace(known, score=known.score + weight * candidate.score)
    return best_first(replace(candidate, score=candidate.score / (1 + weight)) for candidate in merged.values())


def estimate_relevance(query: str, candidates: Sequence[Candidate], language: str) -> list[Candidate]:
    """Give relevance with no reranker: from the share of the query's words in the chunk, and from its cosine."""
    terms = set(content_stems(query, language))
    usual = 0.55 if language == ENGLISH else 0.35  # elsewhere, more of a question's words are not meant to be found
    estimated = []
    for candidate in candidates:
        signals = [term_coverage(terms, candidate.hit, language)]
        if candidate.similarity is not None:
            signals.append(min(1.0, 1.5 * candidate.similarity))
        estimated.append(replace(candidate, relevance=sigmoid(20 * (sum(signals) / len(signals) - usual))))
    return estimated


def term_coverage(terms: set[str], hit: Hit, language: str = ENGLISH) -> float:
    """The share of these stems that the chunk has."""
    lacking = terms - stemmed_text(hit, language).stems - label_stems(hit, language)
    return (len(terms) - len(lacking)) / max(1, len(terms))


def min_max(scores: Mapping[int, float], least_spread: float = 0.0) -> dict[int, float]:
    high = max(scores.values(), default=0)
    low = min([high - least_spread, *scores.values()])
    if high == low:
        return dict.fromkeys(scores, 1.0)
    return {key: (score - low) / (high - low) for key, score in scores.items()}
