"""Which passages are relevant enough for a model to be asked about them."""

from collections.abc import Sequence
from typing import TypeVar

from openbook.types import Passage

P = TypeVar("P", bound=Passage)
_RELEVANCE_OF_A_COSINE = 0.00007
"""By the default `min_relevance`, a similarity of 0.3 is enough. Questions on other subjects get about 0.2."""


def relevant(passages: Sequence[P], min_relevance: float) -> list[P]:
    """Those with this relevance. If there is none, the embedder's best match gets a little for its similarity alone.

    The reranker gives its lowest score to a question that shares no word with its answer, just as to an off-topic one.
    """
    if found := [passage for passage in passages if passage.relevance >= min_relevance]:
        return found
    closest = sorted(passages, key=lambda passage: passage.similarity or 0.0)[-1:]
    return [passage for passage in closest if _RELEVANCE_OF_A_COSINE * (passage.similarity or 0.0) >= min_relevance]
