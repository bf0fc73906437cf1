"""The one search that every surface calls."""

from dataclasses import replace

from openbook.core.stages import Plan, Query, SearchResult
from openbook.retrieval.assembly import assemble
from openbook.retrieval.candidates import Candidate, Ranking, traced, traced_passages
from openbook.retrieval.follow_ups import choose_wording
from openbook.retrieval.merging import Found, merge
from openbook.retrieval.retriever import Retriever
from openbook.retrieval.scoring import blend, term_coverage
from openbook.retrieval.steps import AFTER_RERANKING, REWRITING
from openbook.retrieval.steps.named_document import search_named_document
from openbook.retrieval.whole_document import whole_document
from openbook.text.words import content_stems


def search(retriever: Retriever, plan: Plan) -> SearchResult:
    """Search for each query of the plan, and share the `k` passages among them."""
    plan = replace(plan, queries=[choose_wording(retriever, query) for query in plan.queries])
    retriever.tracer.planned([query.text for query in plan.queries])
    _note_pending(retriever)
    found = [search_named_document(retriever, query, _search) for query in plan.queries]
    with retriever.tracer.stage("passages") as stage:
        result = merge(plan, found, retriever.settings.k)
        if plan.is_summary:
            result = whole_document(retriever.searcher, retriever.scope, result, retriever.settings.passage_chars)
        stage.candidates = traced_passages(result.passages)
    return result


def _search(retriever: Retriever, query: Query) -> Found:
    ranking = retriever.retrieve(query.text)
    rewritten = retriever.run_steps(REWRITING, ranking).query
    if rewritten != ranking.query:
        retriever.tracer.note(f"Read the query as {rewritten!r}.")
        ranking = retriever.retrieve(rewritten)
    if query.context and (query.is_follow_up or not _stands_alone(ranking)):
        ranking = _with_context(retriever, ranking, query)
    is_exhaustive = len(ranking.candidates) <= min(retriever.depth, retriever.pool - 1)
    ranking = retriever.run_steps(AFTER_RERANKING, retriever.rerank(ranking, may_stop_early=True))
    settings = retriever.settings
    passages = assemble(
        _to_depth(ranking, retriever.depth),
        retriever.searcher,
        k=settings.k,
        longest=settings.passage_chars,
        is_exhaustive=is_exhaustive,
    )
    return Found(ranking, passages)


def _to_depth(ranking: Ranking, depth: int) -> list[Candidate]:
    """The candidates, and after them those that the reranker stopped short of, which only widen their passages."""
    taken = {candidate.hit.id for candidate in ranking.candidates}
    spared = [candidate for candidate in ranking.rest if candidate.hit.id not in taken]
    return [*ranking.candidates, *spared[: max(0, depth - len(taken))]]


def _stands_alone(ranking: Ranking) -> bool:
    """Whether a query finds a good match by itself, as one does when the topic has changed."""
    terms = set(content_stems(ranking.query))
    return len(terms) > 2 and any(term_coverage(terms, candidate.hit) == 1 for candidate in ranking.candidates[:3])


def _with_context(retriever: Retriever, ranking: Ranking, query: Query) -> Ranking:
    """Blend in a search for the conversation so far."""
    with retriever.tracer.stage("context"), retriever.aside() as aside:
        earlier = aside.retrieve(query.context)
    with retriever.tracer.stage("fused") as stage:
        blended = blend(ranking.candidates, earlier.candidates, weight=2 if query.is_follow_up else 1)
        stage.candidates = traced(blended)
    return replace(ranking, candidates=blended)


def _note_pending(retriever: Retriever) -> None:
    pending = retriever.searcher.count_pending(retriever.generation.id, retriever.scope)
    retriever.tracer.pending(pending)
    if pending:
        retriever.tracer.note(
            f"{pending:,} chunks have no vector yet, so only keyword search finds them. `openbook index` finishes them."
        )
