"""Gets the picture of a document's page, with ranges of its text highlighted."""

from collections.abc import Sequence
from typing import TypeAlias

from openbook.api.engine import Engine
from openbook.api.originals import original_of
from openbook.connectors import Blob
from openbook.core.pages import PagePicture, PageRequest, Quote
from openbook.core.records import Scope
from openbook.errors import UnsupportedFileError
from openbook.types import Document

Range: TypeAlias = tuple[int, int]
_MOST_PAGE_CHARS = 50_000


def page_of(
    engine: Engine, doc_id: str, scope: Scope, number: int | None, ranges: Sequence[Range]
) -> PagePicture | None:
    """None if the document is out of scope, or has no such picture. By default the page is the first range's."""
    with engine.store.read() as snapshot:
        document = snapshot.document(doc_id, scope)
    if document is None or not document.pages:
        return None
    number = number or document.page_at(ranges[0][0] if ranges else 0) or 1
    if number > len(document.pages) or (original := original_of(engine, doc_id, scope)) is None:
        return None
    try:
        return engine.workers.draw(Blob(original.name, original.data), _request(document, number, ranges))
    except UnsupportedFileError:
        return None


def _request(document: Document, number: int, ranges: Sequence[Range]) -> PageRequest:
    """The parts of the ranges that lie on this page."""
    page_start, page_end = [*document.pages, len(document.text)][number - 1 : number + 1]
    text = document.text[page_start:page_end][:_MOST_PAGE_CHARS]
    on_page = ((max(0, start - page_start), max(0, end - page_start)) for start, end in dict.fromkeys(ranges))
    return PageRequest(number, [Quote(text[start:end], text[:start]) for start, end in on_page if text[start:end]])
