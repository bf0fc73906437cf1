"""Ranks chunks for one query: hybrid search, then the reranker."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

from openbook.config.presets import knows
from openbook.config.settings import Settings, model_name
from openbook.core.protocols import Embedder, Reranker, Searcher
from openbook.core.records import Generation, Hit, Scope, Vectors
from openbook.core.trace import Tracer, off_the_record
from openbook.errors import InputError, VectorIndexError
from openbook.retrieval.candidates import Candidate, Ranking, traced
from openbook.retrieval.proximity import Proximity
from openbook.retrieval.reranking import Reranking
from openbook.retrieval.scoring import estimate_relevance, fuse
from openbook.text.languages import language_of
from openbook.text.words import content_stems
from openbook.types import Stage

Steps: TypeAlias = Mapping[str, Callable[["Retriever", Ranking], Ranking]]

INDEX_IS_DOWN = "The vector index is down, so only keyword search ran."
_FOREIGN_DENSE_WEIGHT = 0.1
_PROXIMITY_SHARE = 2 / 5  # of the pool


@dataclass(frozen=True)
class Retriever:
    """One snapshot, scope and set of settings, which all the searches of a question share."""

    searcher: Searcher
    generation: Generation
    scope: Scope
    embedder: Embedder
    reranker: Reranker | None
    settings: Settings
    tracer: Tracer
    after_scoring: Steps
    """These run after fusion, and again after reranking."""

    @property
    def pool(self) -> int:
        """How many chunks each of keyword and dense search fetches."""
        return max(self.settings.pool, self.settings.k)

    @property
    def depth(self) -> int:
        """The most chunks that are reranked."""
        return max(self.settings.candidates, self.settings.k)

    def retrieve(self, query: str) -> Ranking:
        """Run keyword and dense search, and fuse their results."""
        mode, has_vectors = self.settings.mode, bool(self.generation.recipe.space.dimension)
        if mode == "dense" and not has_vectors:
            raise InputError("This knowledge base has no vectors. Use mode=keyword, or `reindex` with an embedder.")
        hits: dict[int, Hit] = {}
        bm25: dict[int, float] = {}
        cosines: dict[int, float] = {}
        if mode != "dense":
            with self.tracer.stage("keyword") as stage:
                bm25 = self._load(self.searcher.search_keywords(query, self.scope, self.pool), hits, stage)
        if mode != "keyword" and has_vectors:
            with self.tracer.stage("dense") as stage:
                cosines = self._load(self._nearest(self.embedder.embed_query(query)), hits, stage)
        with self.tracer.stage("fused") as stage:
            ranking = self._fuse(query, hits, bm25, cosines)
            stage.candidates = traced(ranking.candidates)
        self.tracer.searched(query, ranking.language)
        return self.run_steps(self.after_scoring, ranking)

    def rerank(self, ranking: Ranking, *, may_stop_early: bool = False) -> Ranking:
        """Give the best candidates their final score and relevance, and set the others aside."""
        query, language, best = ranking.query, ranking.language, ranking.candidates[: self.depth]
        reranker, weight = self.reranker, self.settings.rerank_weight
        if reranker and best and not knows(model_name(self.settings.reranker), language):
            self.tracer.note(
                "The reranker knows only English, and was left out. The `multilingual` preset does better here."
            )
            reranker = None
        if reranker is None or not best:
            rest = ranking.candidates[len(best) :]
            return replace(ranking, candidates=estimate_relevance(query, best, language), rest=rest)
        with self.tracer.stage("reranked") as stage:
            reranking = Reranking(reranker, weight, query, language, self._idf(query, language))
            best = reranking.in_rounds(best, self.settings.k) if may_stop_early else reranking.of_all(best)
            stage.candidates, stage.details = traced(best), {"chunks": len(best)}
        rest = [replace(each, score=each.score * (1 - weight)) for each in ranking.candidates[len(best) :]]
        return self.run_steps(self.after_scoring, replace(ranking, candidates=best, rest=rest))

    def run_steps(self, steps: Steps, ranking: Ranking) -> Ranking:
        """Run those that the `steps` setting lists, and record each one that changes something."""
        for name, step in steps.items():
            if name not in self.settings.steps:
                continue
            with self.tracer.step(name) as stage:
                before, ranking = ranking, step(self, ranking)
                if ranking.query != before.query:
                    stage.details["query"] = ranking.query
                if _scores(ranking.candidates) != _scores(before.candidates):
                    stage.candidates = traced(ranking.candidates)
        return ranking

    @contextmanager
    def aside(self) -> Iterator[Retriever]:
        """A retriever for side searches, which stay out of the trace."""
        with off_the_record() as tracer:
            yield replace(self, tracer=tracer)

    def _nearest(self, vector: Vectors) -> dict[int, float]:
        try:
            return self.searcher.search_vectors(vector, self.scope, self.pool)
        except VectorIndexError as outage:
            if self.settings.mode == "dense":
                raise
            logging.getLogger("openbook").warning("%s", outage)
            self.tracer.note(INDEX_IS_DOWN)
            return {}

    def _load(self, scores: dict[int, float], hits: dict[int, Hit], stage: Stage) -> dict[int, float]:
        """Add an index's chunks to `hits`. Only those that the snapshot holds, in scope, go on or into the trace."""
        new = [chunk_id for chunk_id in scores if chunk_id not in hits]
        hits.update((hit.id, hit) for hit in self.searcher.hits(new, self.scope))
        scores = {chunk_id: score for chunk_id, score in scores.items() if chunk_id in hits}
        stage.candidates = traced(Candidate(hits[chunk_id], score) for chunk_id, score in scores.items())
        return scores

    def _idf(self, query: str, language: str) -> dict[str, float]:
        return self.searcher.idf(content_stems(query, language))

    def _fuse(self, query: str, hits: dict[int, Hit], bm25: dict[int, float], cosines: dict[int, float]) -> Ranking:
        recipe = self.generation.recipe
        unrelated = min(0.99, recipe.unrelated_cosine)
        similarities = {chunk_id: (cosine - unrelated) / (1 - unrelated) for chunk_id, cosine in cosines.items()}
        sample = " ".join(hits[chunk_id].text[:500] for chunk_id in list(bm25 or cosines)[:3])
        language = language_of(sample or query)
        is_foreign = not knows(recipe.space.name, language)
        dense_weight, proximity = 1.0, None
        if bm25:
            dense_weight = self.settings.dense_weight if cosines else 0.0
            if is_foreign:
                dense_weight = min(dense_weight, _FOREIGN_DENSE_WEIGHT)
            proximity = Proximity(query, self._idf(query, language), language)
        fused = fuse(hits, bm25, similarities, dense_weight, proximity, math.ceil(self.pool * _PROXIMITY_SHARE))
        if is_foreign:
            fused = [replace(candidate, similarity=None) for candidate in fused]
        return Ranking(query, language, fused)


def _scores(candidates: Sequence[Candidate]) -> list[tuple[int, float]]:
    return [(candidate.hit.id, candidate.score) for candidate in candidates]
