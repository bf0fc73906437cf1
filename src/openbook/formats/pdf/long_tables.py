"""Joins the parts of a table that runs over pages, so that no row of data passes for a header."""

import re
from itertools import pairwise

from openbook.formats.pdf.flow import Block
from openbook.formats.pdf.layout import Page, Style, is_numeric
from openbook.formats.pdf.paragraphs import Paragraph
from openbook.formats.pdf.tables import Column, Table

_Row = list[list[str]]

_CONTINUED = re.compile(r"(?:.{0,70}\W)?(?:continued|cont['’]d|cont\.)(?: (?:on|from|over)[\w ]{0,20})?\W*", re.I)
_FULL = 0.7  # of a page's height, which a table that had to be broken reaches


def link_broken_tables(blocks: list[list[Block]], pages: list[Page], body: Style) -> None:
    """Mark each table that continues the one on the page before. Footnotes between the two move above its start."""
    header: _Row = []
    for number, (before, page) in enumerate(pairwise(blocks)):
        end = _table_end(before, body)
        if end is None or not page:
            continue
        start = int(len(page) > 1 and _says_continued(page[0]))
        above, below = _as_table(before[end]), _as_table(page[start])
        if above is None or below is None:
            continue
        top, bottom = pages[number].top, pages[number].bottom
        is_full = above.lines[-1].bottom - top > _FULL * (bottom - top)
        whole_tables = (above is before[end]) + (below is page[start])
        if whole_tables < (1 if is_full else 2):
            continue
        header = header if above.continues else above.rows[0]
        if rows := _further_rows(header, above, below, is_full=is_full):
            footnotes = [block for block in before[end + 1 :] if not _says_continued(block)]
            columns = below.columns if len(below.columns) == len(above.columns) else above.columns
            before[end:] = [above]
            page[: start + 1] = [Table(rows, columns, below.lines, continues=True)]
            _put_before_table(blocks, number, footnotes)


def _table_end(page: list[Block], body: Style) -> int | None:
    """The index of the last block that is no footnote."""
    for index in reversed(range(len(page))):
        block = page[index]
        if isinstance(block, Table) or not (block.style.size < 0.93 * body.size or _says_continued(block)):
            return index
    return None


def _says_continued(block: Block) -> bool:
    return isinstance(block, Paragraph) and len(block.lines) == 1 and _CONTINUED.fullmatch(block.lines[0]) is not None


def _as_table(block: Block) -> Table | None:
    """A table, or a lone line of several cells, which is what a page break may leave of one."""
    if isinstance(block, Table):
        return block
    line = block.first_line
    if block.continues or len(block.lines) > 1 or line is None or len(line.runs) < 2:
        return None
    return Table([[[run.text] for run in line.runs]], [Column(run.left, run.right) for run in line.runs], [line])


def _further_rows(header: _Row, above: Table, below: Table, *, is_full: bool) -> list[_Row]:
    """The rows of `below` in the columns of `above`, without a repeated header. Empty if it is another table."""
    if _texts(below.rows[0]) == _texts(header):
        return below.rows[1:] if is_full else []
    places = _places(above.columns, below.columns)
    if places is None:
        return []
    columns = range(len(above.columns))
    rows = [[row[places[index]] if index in places else [] for index in columns] for row in below.rows]
    last, opening = _figures(above.rows[-1]), _figures(rows[0])
    if opening and opening == last != _figures(header):
        return rows
    style = below.lines[0].style
    is_set_apart = style != below.lines[-1].style and style != above.lines[-1].style
    labels_figures = not opening and any(rows[0][index] for index in _figures(rows[-1]))
    return rows if is_full and not is_set_apart and not labels_figures else []


def _places(above: list[Column], below: list[Column]) -> dict[int, int] | None:
    """For each column above, the one that goes on from it. None if they do not line up, even on a shifted page."""
    for shift in (0, above[0].left - below[0].left):
        places = {}
        for index, column in enumerate(below):
            shifted = Column(column.left + shift, column.right + shift)
            under = [number for number, other in enumerate(above) if other.overlap(shifted) > 0]
            if len(under) == 1:
                places[under[0]] = index
        if len(places) == len(below):
            return places
    return None


def _put_before_table(pages: list[list[Block]], number: int, blocks: list[Block]) -> None:
    while blocks and pages[number][-1].continues:
        number -= 1
    pages[number][-1:-1] = blocks


def _texts(row: _Row) -> list[str]:
    return [" ".join(cell) for cell in row]


def _figures(row: _Row) -> set[int]:
    """The columns in which a row has figures."""
    return {index for index, text in enumerate(_texts(row)) if is_numeric(text)}
