"""Lifts fetched documents whose title the question or the best chunks mention. It costs no search and no model."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from openbook.retrieval.candidates import Candidate, Ranking, best_first
from openbook.retrieval.retriever import Retriever
from openbook.retrieval.scoring import estimate_relevance
from openbook.retrieval.stemming import stemmed_text
from openbook.text.words import STOP_WORDS, WORD, content_stems, stems

_QUALIFIER = re.compile(r"\s*\(.*\)$|, .*")
_ANCHORS, _MOST_LIFTED = 2, 3
_IN_QUESTION, _IN_ANCHOR, _FOR_MISSING_WORDS = 0.15, 0.5, 0.3


def lift_mentioned(retriever: Retriever, ranking: Ranking) -> Ranking:
    """Lift the best chunk of each mentioned document, but never above the chunk that mentions it."""
    best_by_document = {c.hit.doc_id: c for c in reversed([*ranking.candidates, *ranking.rest])}
    by_id = {candidate.hit.id: candidate for candidate in ranking.candidates}
    query = _spaced(ranking.query)
    for doc_id, candidate in best_by_document.items():
        name = _name(candidate.hit.title)
        if len(name.split()) > 1 and name in query:
            by_id[candidate.hit.id] = best_by_document[doc_id] = replace(
                candidate, score=candidate.score + _IN_QUESTION
            )
    lifted: list[Candidate] = []
    for anchor in best_first(by_id.values())[:_ANCHORS]:
        lifted += _mentioned_by(anchor, ranking.query, best_by_document.values())
    for candidate in reversed(best_first(lifted)[:_MOST_LIFTED]):
        by_id[candidate.hit.id] = candidate
    newcomers = [by_id.pop(candidate.hit.id) for candidate in ranking.rest if candidate.hit.id in by_id]
    newcomers = estimate_relevance(ranking.query, newcomers, ranking.language)
    return replace(ranking, candidates=best_first([*by_id.values(), *newcomers]))


def _mentioned_by(anchor: Candidate, query: str, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """The candidates whose title the anchor has, scored by how much they add of what the anchor lacks."""
    missing = set(content_stems(query)) - set(stems(anchor.hit.title)) - stemmed_text(anchor.hit).stems
    if not missing:
        return
    text, own_name = _spaced(anchor.hit.text), _name(anchor.hit.title)
    for candidate in candidates:
        name = _name(candidate.hit.title)
        if name and name != own_name and name in text:
            added = len(missing & stemmed_text(candidate.hit).stems) / len(missing)
            score = candidate.score + anchor.score * (_IN_ANCHOR + _FOR_MISSING_WORDS * added)
            yield replace(candidate, score=max(candidate.score, min(score, anchor.score - 0.01)))


@lru_cache(4096)
def _name(title: str) -> str:
    """A title as text would mention it, or "" if it could be any word. "Leave" is not found in every "leave"."""
    name = _spaced(_QUALIFIER.sub("", title))
    return "" if STOP_WORDS.issuperset(name.lower().split()) else name


def _spaced(text: str) -> str:
    return f" {' '.join(WORD.findall(text))} "
