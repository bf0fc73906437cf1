"""Puts a page in reading order, by cutting it along the gutters between columns of prose.

Tables have gutters too. Two things tell them apart: prose flows from line to line, and columns are nearly always
drawn one after the other, while a table is drawn row by row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from openbook.formats.pdf.layout import Line, TextRun, ends_sentence, is_level, is_right_to_left, lines_of

_NARROWEST = 5.0
_FEWEST_LINES = 2
_RAGGED = 60.0
# These keep a page of scattered labels quick.
_MOST_OPEN = 40
_MOST_TRIED = 12
_DEEPEST = 12


@dataclass(slots=True)
class _Gutter:
    """A strip of white that runs down `lines[start:end]`."""

    left: float
    right: float
    start: int
    end: int
    on_left: int = 0
    """How many of those lines have text on its left."""
    on_right: int = 0

    @property
    def flanked(self) -> int:
        return min(self.on_left, self.on_right)

    def through(self, gap: tuple[float, float]) -> "_Gutter":
        """What remains of it after one more line, which has this gap."""
        left, right = gap
        on_left, on_right = self.on_left + (left > -inf), self.on_right + (right < inf)
        return _Gutter(max(left, self.left), min(right, self.right), self.start, self.end + 1, on_left, on_right)


def reading_order(runs: list[TextRun], depth: int = 0) -> Iterator[list[Line]]:
    """The parts of a page that each read from top to bottom."""
    lines = lines_of(runs)
    gutters = []
    if depth < _DEEPEST and _has_text_side_by_side(lines):
        gutters = [gutter for gutter in _gutters(lines) if gutter.flanked >= _FEWEST_LINES]
    for gutter in sorted(gutters, key=lambda gutter: -gutter.flanked)[:_MOST_TRIED]:
        start, end = _without_strays(lines, gutter)
        beside = _runs_in(lines[start:end])
        left = [run for run in beside if run.right <= gutter.left]
        right = [run for run in beside if run.right > gutter.left]
        if left and right and _are_columns(left, right):
            if is_right_to_left("".join(run.text for run in beside)):
                left, right = right, left
            for part in (_runs_in(lines[:start]), left, right, _runs_in(lines[end:])):
                yield from reading_order(part, depth + 1)
            return
    if lines:
        yield lines


def _runs_in(lines: list[Line]) -> list[TextRun]:
    return [run for line in lines for run in line.runs]


def _gutters(lines: list[Line]) -> Iterator[_Gutter]:
    """Sweeps down the page, narrowing each open strip to the gaps of each line until one closes it."""
    open_gutters: list[_Gutter] = []
    for index, line in enumerate(lines):
        gaps = _gaps(line)
        narrowed: dict[tuple[float, float], _Gutter] = {}
        for gutter in open_gutters:
            fits = [gap for gap in gaps if gap[0] + _NARROWEST <= gutter.right and gutter.left + _NARROWEST <= gap[1]]
            if not fits:
                yield gutter
            for gap in fits:
                rest = gutter.through(gap)
                narrowed.setdefault((rest.left, rest.right), rest)  # of two that have become alike, the older
        # A gap starts a strip of its own, unless an older one already takes up most of it.
        fresh = [gap for gap in gaps if not any(_fills(gutter, gap) for gutter in narrowed.values())]
        open_gutters = [*narrowed.values(), *(_Gutter(*gap, index, index).through(gap) for gap in fresh)][:_MOST_OPEN]
    yield from open_gutters


def _has_text_side_by_side(lines: list[Line]) -> bool:
    """Whether any text lies beside other text. This quick test spares most single columns the sweep."""
    staggered = sum(one.right < other.left or other.right < one.left for one, other in pairwise(lines))
    return staggered + sum(len(line.runs) > 1 for line in lines) >= _FEWEST_LINES


def _fills(gutter: _Gutter, gap: tuple[float, float]) -> bool:
    left, right = gap
    if not left <= gutter.left < gutter.right <= right:
        return False
    if left == -inf:
        return gutter.left == -inf and gutter.right > right - _RAGGED
    if right == inf:
        return gutter.right == inf and gutter.left < left + _RAGGED
    return 3 * (gutter.right - gutter.left) > right - left


def _gaps(line: Line) -> list[tuple[float, float]]:
    gaps, edge = [], -inf
    for run in line.runs:
        if run.left - edge >= _NARROWEST:
            gaps.append((edge, run.left))
        edge = max(edge, run.right)
    return [*gaps, (edge, inf)]


def _without_strays(lines: list[Line], gutter: _Gutter) -> tuple[int, int]:
    """Leaves out the lines at either end that white space sets apart, such as a row of authors or a footer."""
    start, end = gutter.start, gutter.end
    for index in range(start + 1, min(start + 5, end - 3)):
        if _follows_white(lines, index) and _drawn_apart(lines[start:index], lines[index:end]):
            start = index
    for index in range(end - 1, max(end - 5, start + 3), -1):
        if _follows_white(lines, index) and _drawn_apart(lines[index:end], lines[start:index]):
            end = index
    return start, end


def _follows_white(lines: list[Line], index: int) -> bool:
    return lines[index].top - lines[index - 1].bottom > 1.5 * lines[index].style.size


def _drawn_apart(strays: list[Line], rest: list[Line]) -> bool:
    orders = [run.order for run in _runs_in(rest)]
    first, last = min(orders), max(orders)
    return not any(first < run.order < last for run in _runs_in(strays))


def _are_columns(left: list[TextRun], right: list[TextRun]) -> bool:
    sides = sorted([(run.order, False) for run in left] + [(run.order, True) for run in right])
    crossings = sum(one[1] != other[1] for one, other in pairwise(sides))
    if crossings > 1 + min(len(left), len(right)) // 6 and not all(any(map(_is_long, side)) for side in (left, right)):
        return False  # as below, but most tables are spared sorting their cells into lines for each gutter
    left_lines, right_lines = lines_of(left), lines_of(right)
    fewer = min(len(left_lines), len(right_lines))
    flows = _is_prose(left_lines), _is_prose(right_lines)
    if crossings <= 1 + fewer // 6:
        return all(flows) or not _are_rows(left_lines, right_lines) or (any(flows) and fewer > 8)
    # Drawn straight across the page, line by line. A table with wrapped cells is drawn cell by cell instead.
    return all(flows) and crossings > 1.5 * fewer and fewer > 2


def _is_prose(lines: list[Line]) -> bool:
    """Whether most lines are long, and many run on into the next."""
    long = [line for line in lines if any(map(_is_long, line.runs))]
    running_on = sum(_wraps_into(line, following) for line, following in pairwise(lines))
    return 2 * len(long) > len(lines) and 4 * running_on >= len(lines)


def _is_long(run: TextRun) -> bool:
    return run.right - run.left > 9 * run.style.size and len(run.text) > 9


def _wraps_into(line: Line, following: Line) -> bool:
    first, text = following.runs[0].text[0], line.runs[0].text
    is_close = following.top - line.bottom < line.style.size
    return is_close and first.isalpha() and not first.isupper() and not ends_sentence(text)


def _are_rows(left: list[Line], right: list[Line]) -> bool:
    """Whether the two sides pair up line for line, and one of them is narrow, as in a table drawn by columns."""
    if abs(len(left) - len(right)) > len(left) // 5:
        return False
    level = sum(any(is_level(line, other.runs[0]) for other in right) for line in left[:20])
    narrow = any(all(run.right - run.left < 12 * run.style.size for run in _runs_in(side)) for side in (left, right))
    return narrow and level >= 0.8 * len(left[:20])
