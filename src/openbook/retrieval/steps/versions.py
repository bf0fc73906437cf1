"""Puts the newest version of a chunk first, or that of a year which the query names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from openbook.retrieval.candidates import Candidate, Ranking
from openbook.retrieval.dates import date_of
from openbook.retrieval.retriever import Retriever
from openbook.text.english.search import VERSION_STEMS
from openbook.text.words import stems

_LEAST_JACCARD = 0.6


def put_newest_first(retriever: Retriever, ranking: Ranking) -> Ranking:
    """Let versions trade ranks among themselves."""
    years = re.findall(r"\b(?:19|20)\d\d\b", ranking.query)
    before, after = ranking.candidates, list(ranking.candidates)
    for ranks in version_groups(before):
        dates = {rank: date_of(before[rank].hit, retriever.searcher) or "" for rank in ranks}
        by_date = sorted(ranks, key=lambda rank: (dates[rank][:4] in years, dates[rank]), reverse=True)
        for rank, old_rank in zip(ranks, by_date, strict=True):
            after[rank] = replace(before[old_rank], score=before[rank].score)
    return replace(ranking, candidates=after)


def version_groups(candidates: Sequence[Candidate]) -> list[list[int]]:
    """Group the ranks of chunks that are of different documents, with one title and much the same words."""
    title_words = cache(_words)
    titles = [title_words(candidate.hit.title) for candidate in candidates]

    @cache
    def words(rank: int) -> set[str]:
        return _words(candidates[rank].hit.text)

    def belongs(rank: int, group: list[int]) -> bool:
        doc_ids = [candidates[member].hit.doc_id for member in group]
        if titles[rank] != titles[group[0]] or candidates[rank].hit.doc_id in doc_ids:
            return False
        return len(words(group[0]) & words(rank)) >= _LEAST_JACCARD * len(words(group[0]) | words(rank))

    groups: list[list[int]] = []
    for rank in range(len(candidates)):
        if group := next((group for group in groups if belongs(rank, group)), None):
            group.append(rank)
        else:
            groups.append([rank])
    return [group for group in groups if len(group) > 1]


def _words(text: str) -> set[str]:
    return set(stems(re.sub(r"\d+", " ", text))) - VERSION_STEMS
