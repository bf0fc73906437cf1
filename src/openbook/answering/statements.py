"""Passages as the sentences, items and rows that can be quoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from openbook.text.outline import Block, Range, outline
from openbook.text.prose import Prose, body_rows, header_of, lead_of
from openbook.text.sentences import statements
from openbook.types import Citation, Passage


@dataclass(frozen=True)
class Statement:
    """Its range counts from the start of the passage."""

    source: "Source"
    block: Block
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.passage.text[self.start : self.end]

    @property
    def table_header(self) -> str:
        return header_of(self.block, self.source.passage.table_header) if self.block.kind == "table" else ""

    @cached_property
    def prose(self) -> Prose:
        return Prose(self.text, table_header=self.table_header)


class Source:
    """A passage under its number in the answer."""

    def __init__(self, number: int, passage: Passage) -> None:
        self.number, self.passage = number, passage
        self.lead = lead_of(passage.title, passage.heading)
        self.prose = Prose(passage.text, lead=self.lead, table_header=passage.table_header)
        blocks = list(outline(passage.text))
        self.blocks = [block for block in blocks if block.kind != "heading"] or blocks
        self.statements = [Statement(self, block, *found) for block in self.blocks for found in self._ranges(block)]

    def cite(self, start: int, end: int) -> Citation:
        passage, offset = self.passage, self.passage.start
        turned = sum(page_start <= offset + start for page_start in passage.page_starts)
        url = str(passage.metadata["url"]) if "url" in passage.metadata else None
        page = passage.page and passage.page + turned
        quote = passage.text[start:end]
        return Citation(
            self.number, passage.doc_id, offset + start, offset + end, quote, page, passage.title, passage.date, url
        )

    def _ranges(self, block: Block) -> list[Range]:
        rows = body_rows(self.passage.text, block) if block.kind == "table" else []
        return rows or statements(self.passage.text, block)


def sources_of(passages: Sequence[Passage]) -> list[Source]:
    return [Source(number, passage) for number, passage in enumerate(passages, start=1)]
