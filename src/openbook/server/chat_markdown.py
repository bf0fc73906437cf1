"""An answer as the Markdown that a chat client shows."""

import re

from openbook.text.markers import escape_markers
from openbook.types import Answer, Citation

_REFERENCES_HEADING = "\n\nSources:\n"
_CLOSEST_HEADING = "\n\nThe closest text, from "
_MARKERS_AFTER_A_ROW = re.compile(r"(?<=\|) (?=(?:\[\d+\])+$)", re.MULTILINE)


def for_client(markdown: str, *, has_own_sources: bool) -> str:
    """Text as a client can safely render it. One that has sources of its own would link [1] to the first of those."""
    markdown = _MARKERS_AFTER_A_ROW.sub("\n\n", markdown)  # it would be dropped, as a cell too many
    if has_own_sources:
        markdown = escape_markers(markdown)
    # An image in a document would call its owner's server.
    return re.sub(r"<(?=[A-Za-z/!])", "&lt;", markdown.replace("![", "!\\["))


def appendix(answer: Answer) -> str:
    """The Markdown that follows an answer's text, since a chat client shows no other field."""
    if answer.closest is None:
        return _references(answer)
    quoted = "\n".join(f"> {line}" for line in answer.closest.quote.splitlines())
    return f"{_CLOSEST_HEADING}{_label(answer.closest)}:\n\n{quoted}"


def without_appendix(text: str) -> str:
    return text.partition(_CLOSEST_HEADING)[0].partition(_REFERENCES_HEADING)[0]


def _references(answer: Answer) -> str:
    """A Markdown list, with a line for each citation number."""
    if not answer.citations:
        return ""
    labels: dict[int, str] = {}
    for citation in answer.citations:
        labels.setdefault(citation.number, _label(citation))
    return _REFERENCES_HEADING + "".join(f"\n- [{number}] {labels[number]}" for number in sorted(labels))


def _label(citation: Citation) -> str:
    page = f"page {citation.page}" if citation.page else ""
    label = " · ".join(part for part in (citation.title, page, citation.url or citation.doc_id) if part)
    return " ".join(label.split())
