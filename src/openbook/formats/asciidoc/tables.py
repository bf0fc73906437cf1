"""Reads an AsciiDoc table, whose cells may each stand on a line of their own."""

import csv
import re
from collections.abc import Callable, Iterator
from html import escape
from typing import NamedTuple

from openbook.formats.html import fragment_to_markdown
from openbook.formats.options import ReadOptions

# Before a bar: how often the cell is repeated, or what it spans, and then its alignment and style.
_CELL_START = re.compile(
    r"(?:(?<!\S)(?:(?P<copies>\d{1,3})\*|(?P<columns>\d{1,3})?(?:\.(?P<rows>\d{1,3}))?\+)?"
    r"[<^>]?(?:\.[<^>])?[adehlmsv]?)?(?<!\\)\|"
)
_COLUMNS = re.compile(r"""\bcols=(?:"([^"]*)"|'([^']*)'|([^,\]]*))""")
_SEPARATORS = {",": ",", ":": ":", "csv": ",", "tsv": "\t", "dsv": ":"}


class _Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def table(
    delimiter: str, lines: list[str], attributes: str, text_of: Callable[[str], str], options: ReadOptions
) -> str:
    """`attributes` is the line in brackets above the table, and `text_of` rewrites a cell."""
    stated = re.search(r"\bformat=\"?(\w+)", attributes)
    if separator := _SEPARATORS.get(stated[1] if stated else delimiter[0]):
        rows = [list(map(_Cell, row)) for row in csv.reader(filter(None, lines), delimiter=separator)]
    else:
        first_line = next(filter(None, lines), "")
        width = _stated_width(attributes) or sum(cell.columns for cell in _cells(first_line))
        rows = list(_rows(_cells("\n".join(lines)), width))
    html = "".join(
        "<tr>"
        + "".join(f'<td colspan="{columns}" rowspan="{rows}">{escape(text_of(text))}' for text, columns, rows in row)
        for row in rows
    )
    return fragment_to_markdown(f"<table>{html}</table>", options)


def _stated_width(attributes: str) -> int:
    if not (found := _COLUMNS.search(attributes)):
        return 0
    columns = re.split("[,;]", "".join(found.groups("")))
    if len(columns) == 1 and columns[0].isdigit():
        return int(columns[0][:4])
    return sum(int(copies[1]) if (copies := re.match(r"\s*(\d{1,3})\*", column)) else 1 for column in columns)


def _cells(source: str) -> Iterator[_Cell]:
    starts = list(_CELL_START.finditer(source))
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        text = source[start.end() : following.start() if following else None].replace(r"\|", "|")
        yield from [_Cell(text, int(start["columns"] or 1), int(start["rows"] or 1))] * int(start["copies"] or 1)


def _rows(cells: Iterator[_Cell], width: int) -> Iterator[list[_Cell]]:
    row: list[_Cell] = []
    from_above: list[_Cell] = []
    filled = 0
    for cell in cells:
        row.append(cell)
        filled += cell.columns
        if filled >= width:
            yield row
            from_above = [tall._replace(rows=tall.rows - 1) for tall in from_above + row if tall.rows > 1]
            row, filled = [], sum(tall.columns for tall in from_above)
    yield row
