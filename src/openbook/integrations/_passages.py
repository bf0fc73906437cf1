"""A passage as every framework's document carries it."""

from typing import Any

from openbook.types import Passage

_OWN_FIELDS = ("doc_id", "start", "end", "page", "page_starts", "title", "heading", "date", "relevance", "table_header")


def id_of(passage: Passage) -> str:
    return f"{passage.doc_id}#{passage.start}-{passage.end}"


def metadata_of(passage: Passage) -> dict[str, Any]:
    """Its document's metadata, and over that what a citation needs: `text == document.text[start:end]`."""
    return {**passage.metadata, **{name: getattr(passage, name) for name in _OWN_FIELDS}}
