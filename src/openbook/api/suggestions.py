"""Suggests first questions from the headings of the documents in view. No user's question is ever shown to another."""

import re

from openbook.core.protocols import Snapshot
from openbook.core.records import CatalogRow, Scope

_COUNT = 4
_DOCUMENTS_TRIED = 12
_CHUNKS_READ = 30
_LONGEST = 90
_SENTENCE_END = re.compile(r"[^\W\d]{3}[.。]")


def suggested_questions(snapshot: Snapshot, scope: Scope) -> list[str]:
    """One from each of some documents that are spread over the library. Headings that are questions come first."""
    rows = snapshot.catalog(scope)
    spread = rows[:: max(1, len(rows) // _DOCUMENTS_TRIED)]
    questions = dict.fromkeys(filter(None, (_question(snapshot, row) for row in spread)))
    ranked = sorted(questions, key=lambda question: (not question.endswith("?"), ": " not in question))
    return ranked[:_COUNT]


def _question(snapshot: Snapshot, row: CatalogRow) -> str:
    """A heading that asks something, or else a subject in the document's own words, which suits any language."""
    chunks = snapshot.chunks(row.id)[:_CHUNKS_READ]
    text = snapshot.text(row.id, 0, max((chunk.end for chunk in chunks), default=0))
    # A section of sentences says something, where a table of contents or a list of references does not.
    by_prose = sorted(chunks, key=lambda chunk: len(_SENTENCE_END.findall(text, chunk.start, chunk.end)), reverse=True)
    paths = [chunk.heading.split(" > ") for chunk in by_prose]
    asking = [path[-1] for path in paths if path[-1].endswith("?")]
    subjects = [f"{path[0]}: {path[-1]}" for path in paths if len(path) > 1]
    return next((question for question in (*asking, *subjects, row.title) if len(question) <= _LONGEST), "")
