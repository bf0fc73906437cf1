"""The one search that every surface calls."""

from dataclasses import dataclass, replace

from openbook.errors import InputError
from openbook.filters import Group, OneOf
from openbook.meter import charge
from openbook.presets import knows
from openbook.protocols import Embedder, Reranker, Searcher
from openbook.records import Generation, Hit, Part, Scope
from openbook.retrieval.assembly import assemble
from openbook.retrieval.candidates import Candidate, as_ranked
from openbook.retrieval.conversation import Query
from openbook.retrieval.naming import named_documents
from openbook.retrieval.ranking import estimate_relevance, fuse, promote_codes, rerank, share_found, with_context
from openbook.retrieval.spelling import respell
from openbook.retrieval.versions import newest_first
from openbook.settings import Settings, model_name
from openbook.text.languages import language_of
from openbook.text.words import ENGLISH, key_stems
from openbook.trace import Ranked, Stage, Trace

_SPELLING_SAMPLE = 50
_ENGLISH_ONLY = "The reranker knows only English, and was left out. The `multilingual` preset does better here."
_RELEVANT = 0.2
_CONTEXT_WEIGHT = 0.5
_FOREIGN_DENSE_WEIGHT = 0.1


@dataclass(frozen=True)
class Search:
    searcher: Searcher
    generation: Generation
    scope: Scope
    embedder: Embedder
    reranker: Reranker | None
    settings: Settings
    trace: Trace

    def run(self, query: Query) -> Part:
        if not self.trace.queries:
            self._note_pending()
        if (naming := named_documents(query.text, self.searcher, self.scope)) is None:
            return self._run(query)
        only_those = OneOf("doc_id", tuple(naming.doc_ids))
        where = only_those if self.scope.where is None else Group("AND", (self.scope.where, only_those))
        inside = replace(self, scope=replace(self.scope, where=where))._run(replace(query, text=naming.rest))
        is_found = any(passage.relevance >= _RELEVANT for passage in inside.passages)
        if not (naming.is_proper or is_found):
            return self._run(query)
        self.trace.notes.append(f"Searched {', '.join(naming.doc_ids)} first, as the question names it.")
        if len(inside.passages) == self.settings.k:
            return inside
        others = [passage for passage in self._run(query).passages if passage.doc_id not in naming.doc_ids]
        return replace(inside, spare=others)

    def _run(self, query: Query) -> Part:
        settings, trace, text = self.settings, self.trace, query.text
        trace.queries.append(text)
        fused = self._retrieve(text)
        if (respelled := self._respell(text, fused)) != text:
            trace.notes.append(f"Read the query as {respelled!r}.")
            trace.queries.append(text := respelled)
            fused = self._retrieve(text)
        if query.context and (query.leans or not self._stands_alone(text, fused)):
            fused = self._in_context(fused, query.context)
        ranked = newest_first(text, self._rank(text, fused[: self._depth]), self.searcher)
        with trace.timed("passages") as stage:
            passages = assemble(
                ranked,
                self.searcher,
                k=settings.k,
                longest=settings.passage_chars,
                is_all_there_is=len(fused) == len(ranked) < self._pool,
            )
            stage.candidates = [Ranked(p.doc_id, p.start, p.end, round(p.score, 4)) for p in passages]
        return Part(text, trace.language, passages)

    def _stands_alone(self, query: str, fused: list[Candidate]) -> bool:
        """Whether a query finds a good match by itself, as one does when the topic has changed."""
        return len(key_stems(query)) > 2 and any(share_found(query, c.hit) >= 0.99 for c in fused[:3])

    def _in_context(self, fused: list[Candidate], context: str) -> list[Candidate]:
        aside = replace(self, trace=Trace())  # its rankings are not those of the query
        with self.trace.timed("context"):
            earlier = aside._retrieve(context)
            charge(aside.trace.usage)
        with self.trace.timed("fused") as stage:
            fused = with_context(fused, earlier, _CONTEXT_WEIGHT)
            stage.candidates = as_ranked((candidate.hit, candidate.score) for candidate in fused)
        return fused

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
            self.trace.language = language_of(" ".join(hits[i].text[:500] for i in list(keyword)[:3]) or query)
            is_understood = knows(self.generation.recipe.space.name, self.trace.language)
            weight = (
                self.settings.dense_weight if is_understood else min(self.settings.dense_weight, _FOREIGN_DENSE_WEIGHT)
            )
            fused = fuse(hits, keyword, similarities, weight)
            for candidate in () if is_understood else fused:
                candidate.similarity = None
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

        if self.settings.mode != "hybrid" or self.trace.language != ENGLISH:
            return query
        return respell(query, (f"{c.hit.chunk.context} {c.hit.text}" for c in fused[:_SPELLING_SAMPLE]), is_known)

    def _rank(self, query: str, candidates: list[Candidate]) -> list[Candidate]:
        language = self.trace.language
        is_able = knows(model_name(self.settings.reranker), language)
        if not is_able and self.settings.rerank and _ENGLISH_ONLY not in self.trace.notes:
            self.trace.notes.append(_ENGLISH_ONLY)
        if self.reranker is None or not self.settings.rerank or not candidates or not is_able:
            estimate_relevance(query, candidates, language)
            return candidates
        with self.trace.timed("reranked") as stage:
            ranked = promote_codes(query, rerank(query, candidates, self.reranker, self.settings.rerank_weight))
            stage.candidates = as_ranked((candidate.hit, candidate.score) for candidate in ranked)
        return ranked
