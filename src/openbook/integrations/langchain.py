"""A LangChain retriever over a view."""

from typing import Any

from openbook.api.view import View
from openbook.core.extras import extra_needed
from openbook.integrations._passages import id_of, metadata_of

with extra_needed("langchain"):
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever

__all__ = ["OpenbookRetriever"]


class OpenbookRetriever(BaseRetriever):
    """Finds passages in a knowledge base, or in one user's view of it: `OpenbookRetriever(view=kb.view(groups))`."""

    view: View
    k: int | None = None
    where: dict[str, Any] | None = None

    def _get_relevant_documents(self, query: str, *, run_manager: Any, k: int | None = None) -> list[Document]:
        passages = self.view.search(query, self.k if k is None else k, where=self.where)
        return [Document(passage.text, id=id_of(passage), metadata=metadata_of(passage)) for passage in passages]
