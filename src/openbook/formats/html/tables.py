"""Turns an HTML table into rows of cells, unless it only lays out the page."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from openbook.formats import limits
from openbook.formats.html.tree import flat_text, whole_number
from openbook.formats.markup import escaped, pipe_table
from openbook.formats.options import ReadOptions
from openbook.formats.table_headers import Slot, header_depth, joined_header

_WIDEST = 200
_DEEPEST_HEADER = 4
_LONGEST_CELL = 1500


@dataclass(eq=False)
class _Cell:
    text: str
    is_header: bool
    column: int
    last_row: int


_Row = dict[int, _Cell]


def table_blocks(table: LexborNode, options: ReadOptions) -> list[str] | None:
    """The table and its captions as Markdown blocks, or None for a table whose cells are parts of the page."""
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in _rows(table)]
    if _is_layout(table, rows):
        return None
    grid = [row for row in _grid(rows, options) if any(cell.text for cell in row.values())]
    captions = [flat_text(node) for node in table.iter() if node.tag == "caption"]
    while len(grid) > 1 and len(set(grid[0].values())) == 1 and len(grid[0]) > 1:  # a title across the top
        captions.append(next(iter(grid.pop(0).values())).text)
    blocks = [escaped(caption) for caption in captions if caption]
    if not grid:
        return blocks
    cells = _texts(grid)
    if len(cells) == 1 or len(cells[0]) == 1:
        return blocks + [escaped(" ".join(row)) for row in cells]
    return [*blocks, pipe_table(cells)]


def _rows(table: LexborNode) -> list[LexborNode]:
    sections = [node for tag in ("thead", "tbody", "tfoot") for node in table.iter() if node.tag == tag]
    return [row for section in sections for row in section.iter() if row.tag == "tr"]


def _is_layout(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    if max(map(len, rows), default=0) < 2:
        return True
    if len(rows) > 1 and any(cell.tag == "th" for row in rows for cell in row):
        return False
    if table.attributes.get("role") in ("presentation", "none") or table.css_first("table table, h1, h2, pre"):
        return _holds_blocks(rows) or len(rows) == 1
    return any(len(cell.text()) > _LONGEST_CELL for row in rows for cell in row) or (
        len(rows) == 1 and table.css_first("h3, h4, ul, ol, p + p") is not None
    )


def _holds_blocks(rows: list[list[LexborNode]]) -> bool:
    return any(cell.css_first("table, h1, h2, h3, pre, p + p, ul, ol") for row in rows for cell in row)


def _grid(rows: list[list[LexborNode]], options: ReadOptions) -> list[_Row]:
    """For each row, the cell that covers each column."""
    grid: list[_Row] = []
    for number, nodes in enumerate(rows):
        above = grid[-1] if grid else {}
        row = {column: cell for column, cell in above.items() if cell.last_row >= number}
        column = 0
        for node in nodes:
            while column in row:
                column += 1
            height = whole_number(node, "rowspan", 1) or len(rows)
            width = max(1, min(whole_number(node, "colspan", 1), _WIDEST - column))
            is_header = node.tag == "th"
            cell = _Cell(flat_text(node), is_header, column, number + height - 1)
            row.update(dict.fromkeys(range(column, column + width), cell))
        limits.check(len(rows) * len(row), "max_cells", options)  # every row is filled out to the widest
        grid.append(row)
    return grid


def _texts(grid: list[_Row]) -> list[list[str]]:
    """The text of each cell, without empty columns. A merged cell is repeated, so that a row can be read alone."""
    columns = sorted({cell.column for row in grid for cell in row.values() if cell.text})
    slots = [
        [Slot(row[column], row[column].text) if column in row else Slot(column, "") for column in columns]
        for row in grid[: _DEEPEST_HEADER + 1]
    ]
    depth = header_depth(slots)
    while depth < min(len(grid) - 1, _DEEPEST_HEADER) and all(_is_header(row) for row in grid[: depth + 1]):
        depth += 1
    header = joined_header(slots[:depth])
    return [header, *(_row_texts(row, columns) for row in grid[depth:])]


def _is_header(row: _Row) -> bool:
    return all(cell.is_header or not cell.text for cell in row.values())


def _row_texts(row: _Row, columns: list[int]) -> list[str]:
    is_banner = len(set(row.values())) == 1
    texts = []
    for column in columns:
        cell = row.get(column)
        repeats = cell is not None and not is_banner and len(cell.text) <= 40
        texts.append(cell.text if cell and (cell.column == column or repeats) else "")
    return texts
