"""CSV as spreadsheets save and open it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from openbook.errors import InputError
from openbook.evaluation.questions import column_name

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_ROWS_ABOVE_HEADER = 50
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def sheet_rows(text: str) -> Iterator[tuple[int, dict[str, str] | InputError]]:
    """Each row under the header that has a `question` column, with the line that it starts on."""
    separator, header_line, header = _find_header(text)
    names = [column_name(cell) for cell in header]
    if doubled := {name for name in names if name and names.count(name) > 1}:
        yield header_line, InputError(f"two columns stand for `{min(doubled)}`. Rename one.")
    for line, cells in _rows(text, separator):
        if line <= header_line or [column_name(cell) for cell in cells] == names or not "".join(cells).strip(" ,;\t"):
            continue
        if "".join(cells[len(header) :]).strip():
            yield line, InputError(f"it has more cells than the header. Put text that holds {separator!r} in quotes.")
        else:
            yield line, {name: _unguarded(cell) for name, cell in zip(names, cells, strict=False) if name}


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With a byte-order mark, which makes Excel read UTF-8, and no cell that it would run as a formula."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in (header, *rows)
        )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator and row that give the most known columns. With a single column, no separator at all wins."""
    found = []
    for separator in (_NO_SEPARATOR, *_SEPARATORS):
        try:
            for line, cells in islice(_rows(text, separator), _ROWS_ABOVE_HEADER):
                names = set(map(column_name, cells)) - {None}
                if "question" in names:
                    found.append(((len(names), len(cells)), separator, line, cells))
        except InputError:
            continue
    if not found:
        raise InputError("it has no `question` column. Name one in its header row.")
    return max(found, key=lambda header: header[0])[1:]


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text + "\n", newline=None)
    last_line = lines.getvalue().count("\n")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n") and reader.line_num == last_line:
                raise csv.Error("a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} cannot be read as CSV: {error}. Save it again from a spreadsheet.") from error
