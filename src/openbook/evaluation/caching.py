"""Shares the reranker's scores among an evaluation's searches."""

from openbook.api.backend_view import BackendView
from openbook.config.settings import model_name
from openbook.retrieval.caching import CachingReranker


def caching_reranker(view: BackendView) -> CachingReranker | None:
    """The view's reranker, if it has one, behind an empty cache."""
    reranker = view.reranker()
    return CachingReranker(reranker, model_name(view.settings().reranker)) if reranker else None


def with_reranker_cache(view: BackendView) -> BackendView:
    """The same view, with its reranker behind an empty cache."""
    return view.with_settings(reranker=caching_reranker(view))
