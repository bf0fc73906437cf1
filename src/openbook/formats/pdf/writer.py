"""Writes paragraphs and tables as Markdown, with headings and lists, and notes where each page starts."""

import re
from collections.abc import Iterator
from itertools import accumulate

from openbook.formats.markup import escaped, fenced, pipe_row, pipe_table
from openbook.formats.pdf.flow import Block
from openbook.formats.pdf.hyphens import LineJoiner
from openbook.formats.pdf.layout import LIST_MARKER, Style
from openbook.formats.pdf.paragraphs import Paragraph
from openbook.formats.pdf.tables import Table

_SECTION_NUMBER = re.compile(r"\d+((?:\.\d+)*)\.? ")
_CAPTION = re.compile(r"(figure|fig\.|table) ?\d", re.IGNORECASE)
_FIELD = re.compile(r"[^\d:]+: .*\d")
_LONGEST_HEADING = 160


def write(pages: list[list[Block]], body: Style) -> tuple[str, list[int]]:
    """The text, and the offset of each page in it."""
    writer = _Writer([block for page in pages for block in page], body)
    first_pieces = []
    for page in pages:
        first_pieces.append(len(writer.pieces))
        for block in page:
            writer.add(block)
    offsets = [0, *accumulate(map(len, writer.pieces))]
    return "".join(writer.pieces), [offsets[index] for index in first_pieces]


class _Writer:
    def __init__(self, blocks: list[Block], body: Style) -> None:
        self.pieces: list[str] = []
        """One for each block, ending in what separates it from the next."""
        self._body = body
        self._joiner = LineJoiner(line for block in blocks for line in _lines(block))
        sizes = {block.style.size for block in blocks if isinstance(block, Paragraph) and self._is_heading(block)}
        self._levels = {size: level for level, size in enumerate(sorted(sizes, reverse=True), 1)}
        self._list_lefts: list[float] = []

    def add(self, block: Block) -> None:
        if isinstance(block, Table):
            self._add_table(block)
        elif block.continues:
            self._add_second_half(block)
        elif block.is_code:
            self._add_apart(fenced("\n".join(block.lines)))
        elif self._is_heading(block):
            self._add_apart(self._heading(block))
        elif marker := LIST_MARKER.match(block.lines[0]):
            self._add_item(block, marker)
        else:
            self._add_apart(escaped(self._joiner.join(block.lines)))

    def _append(self, text: str, separator: str) -> None:
        if self.pieces:
            self.pieces[-1] += separator
        self.pieces.append(text)

    def _add_apart(self, text: str) -> None:
        self._append(text, "\n\n")
        self._list_lefts = []

    def _add_table(self, table: Table) -> None:
        rows = [[self._joiner.join(cell) for cell in row] for row in table.rows]
        if table.continues:
            self._append("\n".join(map(pipe_row, rows)), "\n")
        else:
            self._add_apart(pipe_table(rows))

    def _add_second_half(self, paragraph: Paragraph) -> None:
        text = self._joiner.join(paragraph.lines)
        self.pieces[-1] = self._joiner.ending(self.pieces[-1], text)
        self._append(text, "")

    def _add_item(self, item: Paragraph, marker: re.Match[str]) -> None:
        text = self._joiner.join(item.lines)
        if marker["number"]:
            text = f"{marker['number']}. {text[marker.end() :]}"
        else:
            text = f"- {text[marker.end() :].lstrip() if marker['bullet'] else text}"
        separator = "\n" if self._list_lefts else "\n\n"
        # A jump too far for an indent is a move to the next column.
        outer = [left for left in self._list_lefts if 0.8 < (item.left - left) / item.style.size < 10]
        self._list_lefts = [*outer, item.left]
        self._append("   " * len(outer) + text, separator)

    def _is_heading(self, paragraph: Paragraph) -> bool:
        text, style = " ".join(paragraph.lines), paragraph.style
        if len(text) > _LONGEST_HEADING or sum(map(str.isalpha, text)) < 2:
            return False
        if paragraph.is_code or paragraph.is_turned or paragraph.continues:
            return False
        marker = LIST_MARKER.match(text)
        if (marker and marker["bullet"] is not None) or _CAPTION.match(text) or text.endswith((",", ";", "。")):
            return False
        if text.endswith(".") and (len(text) > 50 or style.size < 1.3 * self._body.size):
            return False
        if style.size >= (1.4 if paragraph.is_aside else 1.15) * self._body.size:
            return True
        stands_out = style.bold and not (self._body.bold or paragraph.is_aside) and style.size >= 0.95 * self._body.size
        return stands_out and len(text) <= 100 and not text[0].islower() and not _FIELD.match(text)

    def _heading(self, paragraph: Paragraph) -> str:
        text = self._joiner.join(paragraph.lines)
        level = self._levels[paragraph.style.size]
        if number := _SECTION_NUMBER.match(text):
            level = max(level, 1 + number[1].count("."))
        return f"{'#' * min(level, 6)} {text}"


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        yield from (line for row in block.rows for cell in row for line in cell)
    else:
        yield from block.lines
