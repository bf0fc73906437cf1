"""Finds the columns that each label in a table's upper header row stands over."""

import re
from collections.abc import Iterator, Sequence

from openbook.formats.pdf.layout import Line, Rules, TextRun, is_numeric

_Edges = Sequence[tuple[float, float]]
"""The left and right of each column's text."""

_YEAR = re.compile(r"(19|20)\d\d")


def are_labels(line: Line) -> bool:
    return all(not is_numeric(run.text) or _YEAR.fullmatch(run.text) for run in line.runs)


def is_over_columns(line: Line, header: Line, rules: Rules) -> bool:
    """Whether the lone run above a header is a label for some of its columns, and no title or sentence."""
    if len(line.runs) > 1 or len(header.runs) < 3 or line.style.size > header.style.size or not are_labels(header):
        return False
    is_within = header.runs[0].right <= line.left and line.right <= header.right
    if not is_within or header.top - line.bottom > 1.2 * line.style.size:
        return False
    is_boxed = rules.divide(header.runs[0].right, line.left, _middle(line))
    return is_boxed or abs(line.left + line.right - header.runs[1].left - header.right) < 2 * line.style.size


def spans_of(line: Line, lower: Line, edges: _Edges, rules: Rules) -> Iterator[tuple[str, int, int]]:
    """Each label of a line above the header's last row, with the first and last column that it stands over."""
    owns = [_nearest(run, edges) for run in line.runs]
    if _is_ruled(line, edges, rules) and _is_ruled(lower, edges, rules):
        for run, own in zip(line.runs, owns, strict=True):
            yield run.text, *_between_rules(run, own, edges, rules)
        return
    groups = _repeated_groups(lower, edges)
    for number, (run, own) in enumerate(zip(line.runs, owns, strict=True)):
        group = next((group for group in groups if own in group), None)
        if group and sum(other in group for other in owns) == 1:
            yield run.text, group[0], group[-1]
            continue
        free = range(owns[number - 1] + 1 if number else 0, owns[number + 1] if owns[number + 1 :] else len(edges))
        yield run.text, *(_underlined(run, lower, edges, rules) or _centred(run, own, free, edges))


def _nearest(run: TextRun, edges: _Edges) -> int:
    overlaps = [min(run.right, right) - max(run.left, left) for left, right in edges]
    return overlaps.index(max(overlaps))


def _is_ruled(line: Line, edges: _Edges, rules: Rules) -> bool:
    return rules.divide(edges[0][1], edges[-1][0], _middle(line))


def _between_rules(run: TextRun, own: int, edges: _Edges, rules: Rules) -> tuple[int, int]:
    first = last = own
    while first > 0 and not rules.divide(edges[first - 1][1], edges[first][0], _middle(run)):
        first -= 1
    while last + 1 < len(edges) and not rules.divide(edges[last][1], edges[last + 1][0], _middle(run)):
        last += 1
    return first, last


def _repeated_groups(lower: Line, edges: _Edges) -> list[range]:
    """The groups of columns that have the same labels, as in Sales, Costs, Sales, Costs."""
    labels = {_nearest(run, edges): run.text for run in lower.runs}
    texts = [labels.get(column, "") for column in range(len(edges))]
    first = next((text for text in texts if text and texts.count(text) > 1), None)
    starts = [column for column, text in enumerate(texts) if text == first]
    if len(starts) < 2:
        return []
    ends = [*starts[1:], min(len(edges), 2 * starts[-1] - starts[-2])]
    return [range(start, end) for start, end in zip(starts, ends, strict=True)]


def _underlined(run: TextRun, lower: Line, edges: _Edges, rules: Rules) -> tuple[int, int] | None:
    """The columns that a short line under the label runs over, as in a table set for a book."""
    for rule in rules.across:
        if _middle(run) < rule.at < _middle(lower) and rule.start < run.left + 1 and run.right - 1 < rule.end:
            under = [index for index, (left, right) in enumerate(edges) if rule.start < (left + right) / 2 < rule.end]
            if 0 < len(under) < len(edges):
                return under[0], under[-1]
    return None


def _centred(run: TextRun, own: int, free: range, edges: _Edges) -> tuple[int, int]:
    """The columns in whose middle it stands. One that lines up with its own column is only that column's."""
    left, right = edges[own]
    middle = (run.left + run.right) / 2
    if own == 0 or min(abs(run.left - left), abs(run.right - right), abs(middle - (left + right) / 2)) < 2:
        return own, own
    spans = [(first, last) for first in free if 0 < first <= own for last in free if last >= own]

    def distance(span: tuple[int, int]) -> float:
        first, last = span
        return abs((edges[first][0] + edges[last][1]) / 2 - middle) + 2 * (last - first)

    return min(spans, key=distance, default=(own, own))


def _middle(line: Line | TextRun) -> float:
    return (line.top + line.bottom) / 2
