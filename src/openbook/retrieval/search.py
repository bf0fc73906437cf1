"""The one search that every surface calls."""

from dataclasses import dataclass

from openbook.errors import InputError
from openbook.protocols import Embedder, Reranker, Searcher
from openbook.records import Generation, Hit, Scope
from openbook.retrieval.assembly import assemble
from openbook.retrieval.candidates import Candidate, as_ranked
from openbook.retrieval.ranking import estimate_relevance, fuse, promote_codes, rerank
from openbook.retrieval.spelling import respell
from openbook.settings import Settings
from openbook.trace import Ranked, Stage, Trace
from openbook.types import Passages

_SPELLING_SAMPLE = 50


@dataclass(frozen=True)
class Search:
    searcher: Searcher
    generation: Generation
    scope: Scope
    embedder: Embedder
    reranker: Reranker | None
    settings: Settings
    trace: Trace

    def run(self, query: str) -> Passages:
        settings, trace = self.settings, self.trace
        if not trace.queries:
            self._note_pending()
        trace.queries.append(query)
        fused = self._retrieve(query)
        if (respelled := self._respell(query, fused)) != query:
            trace.notes.append(f"Read the query as {respelled!r}.")
            trace.queries.append(query := respelled)
            fused = self._retrieve(query)
        ranked = self._rank(query, fused[: self._depth])
        with trace.timed("passages") as stage:
            passages = assemble(
                ranked,
                self.searcher,
                k=settings.k,
                longest=settings.passage_chars,
                is_all_there_is=len(fused) == len(ranked) < self._pool,
            )
            stage.candidates = [Ranked(p.doc_id, p.start, p.end, round(p.score, 4)) for p in passages]
        return Passages(passages, trace)

    @property
    def _depth(self) -> int:
        return max(self.settings.candidates, self.settings.k)

    @property
    def _pool(self) -> int:
        return max(self.settings.pool, self.settings.k)

    def _note_pending(self) -> None:
        self.trace.pending = self.searcher.count_pending(self.generation.id, self.scope)
        if self.trace.pending:
            self.trace.notes.append(
                f"{self.trace.pending:,} chunks have no vector yet, so only keyword search finds them. "
                "`openbook index` finishes them."
            )

    def _retrieve(self, query: str) -> list[Candidate]:
        mode, has_vectors = self.settings.mode, bool(self.generation.recipe.space.dimension)
        if mode == "dense" and not has_vectors:
            raise InputError("This knowledge base has no vectors. Use mode=keyword, or `reindex` with an embedder.")
        hits: dict[int, Hit] = {}
        keyword: dict[int, float] = {}
        dense: dict[int, float] = {}
        if mode != "dense":
            with self.trace.timed("keyword") as stage:
                keyword = self._checked(self.searcher.search_keywords(query, self.scope, self._pool), hits, stage)
        if mode != "keyword" and has_vectors:
            with self.trace.timed("dense") as stage:
                vector = self.embedder.embed_query(query)
                dense = self._checked(self.searcher.search_vectors(vector, self.scope, self._pool), hits, stage)
        with self.trace.timed("fused") as stage:
            unrelated = min(0.99, self.generation.recipe.unrelated_cosine)
            similarities = {i: (cosine - unrelated) / (1 - unrelated) for i, cosine in dense.items()}
            fused = fuse(hits, keyword, similarities, self.settings.dense_weight)
            fused = promote_codes(query, fused) if keyword else fused
            stage.candidates = as_ranked((candidate.hit, candidate.score) for candidate in fused)
        return fused

    def _checked(self, scores: dict[int, float], hits: dict[int, Hit], stage: Stage) -> dict[int, float]:
        """An index's word is never taken: only chunks that the truth holds, in scope, go on or into the trace."""
        hits.update((hit.id, hit) for hit in self.searcher.hits([i for i in scores if i not in hits], self.scope))
        scores = {i: score for i, score in scores.items() if i in hits}
        stage.candidates = as_ranked((hits[i], score) for i, score in scores.items())
        return scores

    def _respell(self, query: str, fused: list[Candidate]) -> str:
        def is_known(word: str) -> bool:
            in_documents = self.searcher.search_keywords(word, self.scope, 1)
            return bool(in_documents) or self.embedder.count_tokens([word]) == [1]

        if self.settings.mode != "hybrid":
            return query
        return respell(query, (f"{c.hit.chunk.context} {c.hit.text}" for c in fused[:_SPELLING_SAMPLE]), is_known)

    def _rank(self, query: str, candidates: list[Candidate]) -> list[Candidate]:
        if self.reranker is None or not self.settings.rerank or not candidates:
            estimate_relevance(query, candidates)
            return candidates
        with self.trace.timed("reranked") as stage:
            ranked = promote_codes(query, rerank(query, candidates, self.reranker, self.settings.rerank_weight))
            stage.candidates = as_ranked((candidate.hit, candidate.score) for candidate in ranked)
        return ranked
