"""Chunks on their way through the ranking stages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from openbook.core.records import Hit
from openbook.text.outline import Range
from openbook.text.prose import label_of
from openbook.types import Passage, Ranked


@dataclass(frozen=True)
class Candidate:
    hit: Hit
    score: float
    similarity: float | None = None
    """Its cosine to the query, scaled so that unrelated texts get about 0."""
    relevance: float = 0.0


@dataclass(frozen=True)
class Bridge:
    """A second query, with a name from the anchor in place of the question's description of it."""

    name: str
    query: str
    anchor: Hit
    sentence: Range
    """Where the anchor's document ties the name to the description."""


@dataclass(frozen=True)
class Ranking:
    """One query's candidates, best first. Each stage and step takes a ranking and returns one."""

    query: str
    language: str
    """The language of the best matches."""
    candidates: Sequence[Candidate]
    rest: Sequence[Candidate] = ()
    """Those that were not reranked. They may widen a passage, and a step can bring them back."""
    hop: tuple[Bridge, Candidate] | None = None
    """The bridge that a second hop crossed, and the chunk that it reached."""
    focus: tuple[str, int, int] | None = None
    """The document id, start and end of the clause that the query names by its number."""


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sort by score. Ties go by document and position, so that the order never depends on when a chunk was stored."""
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.hit.doc_id, candidate.hit.ordinal))


def traced(candidates: Iterable[Candidate]) -> list[Ranked]:
    """Candidates as the trace shows them."""
    return [Ranked(c.hit.doc_id, c.hit.chunk.start, c.hit.chunk.end, round(c.score, 4)) for c in candidates]


def traced_passages(passages: Iterable[Passage]) -> list[Ranked]:
    return [Ranked(passage.doc_id, passage.start, passage.end, round(passage.score, 4)) for passage in passages]


def label(hit: Hit) -> str:
    """A chunk's folders, file name, title and heading on one line."""
    return label_of(hit.doc_id, hit.title, hit.chunk.heading)


def labelled_text(hit: Hit) -> str:
    """A chunk's text with its label and table header."""
    return f"{label(hit)}\n{hit.chunk.table_header}\n{hit.text}"
