"""A Haystack retriever over a view."""

from typing import Any

from openbook.api.view import View
from openbook.core.extras import extra_needed
from openbook.integrations._passages import id_of, metadata_of

with extra_needed("haystack"):
    from haystack import Document, component

__all__ = ["OpenbookRetriever"]


@component
class OpenbookRetriever:
    """Finds passages in a knowledge base, or in one user's view of it: `OpenbookRetriever(view=kb.view(groups))`."""

    def __init__(self, view: View, k: int | None = None, where: dict[str, Any] | None = None) -> None:
        self.view, self.k, self.where = view, k, where

    @component.output_types(documents=list[Document])
    def run(self, query: str, top_k: int | None = None) -> dict[str, list[Document]]:
        passages = self.view.search(query, self.k if top_k is None else top_k, where=self.where)
        return {"documents": [Document(id_of(p), p.text, meta=metadata_of(p), score=p.score) for p in passages]}
