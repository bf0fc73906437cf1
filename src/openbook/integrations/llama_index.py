"""A LlamaIndex retriever over a view."""

import asyncio
from typing import Any

from openbook.api.view import View
from openbook.core.extras import extra_needed
from openbook.integrations._passages import id_of, metadata_of
from openbook.types import Passage

with extra_needed("llama-index"):
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

__all__ = ["OpenbookRetriever"]
_SHOWN_TO_MODELS = ("title", "heading", "page", "date", "table_header")


class OpenbookRetriever(BaseRetriever):
    """Finds passages in a knowledge base, or in one user's view of it: `OpenbookRetriever(view=kb.view(groups))`."""

    def __init__(self, view: View, k: int | None = None, where: dict[str, Any] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._view, self._k, self._where = view, k, where

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        passages = self._view.search(query_bundle.query_str, self._k, where=self._where)
        return [NodeWithScore(node=_node(passage), score=passage.score) for passage in passages]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(passage: Passage) -> TextNode:
    metadata = metadata_of(passage)
    hidden = [name for name, value in metadata.items() if name not in _SHOWN_TO_MODELS or not value]
    return TextNode(
        id_=id_of(passage),
        text=passage.text,
        metadata=metadata,
        start_char_idx=passage.start,
        end_char_idx=passage.end,
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=passage.doc_id)},
        excluded_llm_metadata_keys=hidden,
        excluded_embed_metadata_keys=hidden,
    )
