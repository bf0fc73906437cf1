"""Finds tables among the lines of a column, from how their text lines up. Ruling lines are not needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from openbook.formats.pdf.headers import are_labels, is_over_columns, spans_of
from openbook.formats.pdf.layout import Line, Rules, Style, TextRun, is_numeric, is_right_to_left
from openbook.formats.pdf.text_runs import text_run


@dataclass
class Column:
    left: float
    right: float
    filled: int = 1

    def overlap(self, other: "TextRun | Column") -> float:
        return min(self.right, other.right) - max(self.left, other.left)


@dataclass
class Table:
    rows: list[list[list[str]]]
    """The lines of each cell of each row."""
    columns: list[Column]
    lines: list[Line]
    continues: bool = False
    """Whether these are more rows of the table on the page before, and so have no header."""


_Cells = dict[int, list[TextRun]]

_TALLEST_CELL = 8
_DEEPEST_HEADER = 4  # lines


def split_tables(lines: list[Line], body: Style, rules: Rules) -> Iterator[Table | list[Line]]:
    """The tables, and the stretches of other lines between them."""
    done = index = 0
    while index < len(lines):
        if len(lines[index].runs) < 2 or (lines[index].style.monospace and not body.monospace):
            index += 1
            continue
        start, end = _start(lines, index, done), _end(lines, index)
        if start > done and is_over_columns(lines[start - 1], lines[start], rules):
            start -= 1
        if table := _table(lines[start:end], rules):
            if done < start:
                yield lines[done:start]
            yield table
            done = end
        index = end
    if done < len(lines):
        yield lines[done:]


def _start(lines: list[Line], first: int, earliest: int) -> int:
    """Takes in the lines above that start a tall cell of the first row."""
    start = first
    while start > earliest and _drawn_after(lines[start - 1], lines[first]) and _fits(lines[start - 1], lines[first]):
        if _gap(lines[start - 1], lines[start]) > 0.6:
            break
        start -= 1
    return start


def _end(lines: list[Line], first: int) -> int:
    end, last_row, widest_gap = first + 1, lines[first], 0.0
    for index in range(first + 1, len(lines)):
        line = lines[index]
        gap = _gap(lines[index - 1], line)
        if gap > (max(1.5, 2 * widest_gap) if index > first + 2 else 3) or gap > 4:
            break
        if len(line.runs) > 1:
            end, last_row = index + 1, line
        elif not _fits(line, last_row) or index > end + _TALLEST_CELL:
            break
        elif gap < 0.6 and (line.left > last_row.runs[0].right or _drawn_after(last_row, line)):
            end = index + 1  # a wrapped cell goes on
        elif not _could_be_cell(line, last_row):
            break
        widest_gap = max(widest_gap, gap)
    return end


def _could_be_cell(line: Line, row: Line) -> bool:
    """A label or a sparse row, rather than a heading between two tables."""
    return line.left > row.runs[0].right or line.style.size <= row.style.size


def _gap(above: Line, below: Line) -> float:
    return (below.top - above.bottom) / below.style.size


def _drawn_after(above: Line, below: Line) -> bool:
    return max(run.order for run in above.runs) > min(run.order for run in below.runs)


def _fits(line: Line, row: Line) -> bool:
    """Whether a lone run stays clear of the row's next column."""
    return sum(min(line.right, run.right) > max(line.left, run.left) for run in row.runs) < 2


def _table(lines: list[Line], rules: Rules) -> Table | None:
    if len(lines) < 2:
        return None
    depth, labels = _spanning_header(lines, rules)
    below = _cut_at_columns(lines[depth:])
    columns = _with_headers_merged(_columns(below), below)
    if sum(column.filled > 1 for column in columns) < 2:
        return None
    if is_right_to_left("".join(line.text for line in lines)):
        columns.reverse()
    rows = _rows(below, [_cells(line, columns) for line in below])
    texts = [[[run.text for run in row.get(index, [])] for index in range(len(columns))] for row in rows]
    if len(texts) > 2 and _is_rest_of_header(texts[1], texts[2]):
        texts[:2] = [[upper + lower for upper, lower in zip(*texts[:2], strict=True)]]
    for cell, column in zip(texts[0], columns, strict=True):
        cell[:0] = [text for text, span in labels if span.overlap(column) > 0]
    return Table(texts, columns, lines)


def _is_rest_of_header(row: list[list[str]], below: list[list[str]]) -> bool:
    """Whether a row only completes the header, as a row of units does: it has words alone, over figures."""
    labels = [(" ".join(cell), " ".join(under)) for cell, under in zip(row[1:], below[1:], strict=True) if cell]
    is_over_figures = bool(labels) and all(is_numeric(under) and not is_numeric(label) for label, under in labels)
    return is_over_figures and not row[0]


def _spanning_header(lines: list[Line], rules: Rules) -> tuple[int, list[tuple[str, Column]]]:
    """How many lines lie above the header's last row, if labels there span columns. And each label, with its span."""
    for depth in range(1, min(_DEEPEST_HEADER, len(lines) - 1)):
        lower = lines[depth]
        widest_above = max(len(line.runs) for line in lines[:depth])
        if len(lower.runs) < 2 or len(lower.runs) < widest_above - 1 or not are_labels(lower):
            continue
        columns = _with_headers_merged(_columns(lines[depth:]), lines[depth:])
        if widest_above >= len(columns) or 2 * len(lower.runs) < len(columns):
            continue
        edges = [(column.left, column.right) for column in columns]
        spans = [span for line in lines[:depth] for span in spans_of(line, lower, edges, rules)]
        if any(first < last for _, first, last in spans):
            return depth, [(text, Column(edges[first][0], edges[last][1])) for text, first, last in spans]
    return 0, []


def _cut_at_columns(lines: list[Line]) -> list[Line]:
    """Cuts each run that holds several cells, as one does when a long cell comes close to the next."""
    widest = max(len(line.runs) for line in lines)
    if all(len(line.runs) == widest for line in lines):
        return lines
    columns = _columns([line for line in lines if len(line.runs) == widest])
    return [
        line if len(line.runs) == widest else Line([part for run in line.runs for part in _cut(run, columns)])
        for line in lines
    ]


def _cut(run: TextRun, columns: list[Column]) -> list[TextRun]:
    """Cuts before each word that starts a later column's cell: after a wide space, or just where the column does."""
    words = list(run.words)
    under = [column for column in columns if column.overlap(run) > 0]
    if len(under) < 2 or len(words) < 2 or is_right_to_left(run.text):
        return [run]
    cuts = [0]
    for column in under[1:]:
        index = next((index for index, word in enumerate(words) if word.right > column.left + 1), 0)
        if index > cuts[-1]:
            word = words[index]
            is_wide = word.left - words[index - 1].right > 0.45 * word.style.size
            is_flush_right = is_numeric(word.text) and abs(word.right - column.right) < 0.3
            if is_wide or is_flush_right or abs(word.left - column.left) < 0.3:
                cuts.append(index)
    parts = (text_run(words[start:end], run.order) for start, end in pairwise([*cuts, len(words)]))
    return [part for part in parts if part]


def _columns(lines: list[Line]) -> list[Column]:
    """The table's columns. The fullest lines set them, so that a cell that covers several does not merge them."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: -len(line.runs)):
        for run in line.runs:
            under = [column for column in columns if column.left < run.right and run.left < column.right]
            if not under:
                columns.append(Column(run.left, run.right))
            elif len(under) == 1:
                column = under[0]
                column.left, column.right = min(column.left, run.left), max(column.right, run.right)
                column.filled += 1
    return sorted(columns, key=lambda column: column.left)


def _with_headers_merged(columns: list[Column], lines: list[Line]) -> list[Column]:
    """Merges a column that holds only a header into its neighbour: a centred header can miss its figures."""
    cells = [_cells(line, columns) for line in lines]
    used = [{number for number, row in enumerate(cells) if index in row} for index in range(len(columns))]
    header = set(range(min(3, len(lines) // 2)))
    merged = columns.copy()
    for index, column in enumerate(columns):
        beside = [other for other in (index - 1, index + 1) if 0 <= other < len(columns)]
        headless = [columns[other] for other in beside if used[other] - header and not used[other] & used[index]]
        if used[index] <= header and headless:
            nearest = max(headless, key=column.overlap)
            nearest.left, nearest.right = min(nearest.left, column.left), max(nearest.right, column.right)
            nearest.filled += column.filled
            merged.remove(column)
    return merged


def _cells(line: Line, columns: list[Column]) -> _Cells:
    cells: _Cells = {}
    for run in line.runs:
        left, right = run.left, run.right
        # A cell that is too long runs on over the next columns, but starts where its own does.
        flush = [index for index, column in enumerate(columns) if -1 < column.left - left < 1]
        under = flush[:1] or [n for n, column in enumerate(columns) if column.left < right and left < column.right]
        cells.setdefault(max(under or range(len(columns)), key=lambda n: columns[n].overlap(run)), []).append(run)
    return cells


def _rows(lines: list[Line], cells: list[_Cells]) -> list[_Cells]:
    """Merges the lines of wrapped cells. A row is drawn cell by cell, so it is done before the next one starts."""
    drawn_by = list(accumulate((max(run.order for run in line.runs) for line in lines), max))
    interleaved = [done > min(run.order for run in line.runs) for done, line in zip(drawn_by, lines[1:], strict=False)]
    by_columns = len(lines) > 2 and all(interleaved)
    rows = [cells[0]]
    for (above, line), below, is_interleaved in zip(pairwise(lines), cells[1:], interleaved, strict=True):
        row = rows[-1]
        in_row = (is_interleaved and not by_columns) or (_gap(above, line) < 0.5 and _continues(row, below))
        if in_row and not _clash(row, below):
            for column, runs in below.items():
                row.setdefault(column, []).extend(runs)
        else:
            rows.append(below)
    return rows


def _continues(row: _Cells, below: _Cells) -> bool:
    """Whether a line holds only the rest of cells above it."""
    if 0 in below or not below.keys() <= row.keys():
        return False
    return set(below) == {max(row)} or all(runs[0].text[0].islower() for runs in below.values())


def _clash(row: _Cells, below: _Cells) -> bool:
    """Whether a number would land under a number, or a cell far under another: those belong to different rows."""
    pairs = [(row[column][-1], runs[0]) for column, runs in below.items() if column in row]
    return any(
        (is_numeric(upper.text) and is_numeric(lower.text)) or lower.top - upper.bottom > 1.2 * lower.style.size
        for upper, lower in pairs
    )
