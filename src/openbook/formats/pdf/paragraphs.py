"""Groups the lines of a column into paragraphs, list items and code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from openbook.formats.pdf.layout import CJK, LIST_MARKER, Line, Style, ends_sentence, is_right_to_left

_FIRST_WORD = re.compile(rf"[{CJK}]|\S*")
_LABEL = re.compile(r"[A-Z][\w ]{1,24}: ")
_NUMBERED_HEADING = re.compile(r"\d+(\.\d+)+\.? [A-Z]")
_NARROWEST_PROSE = 13
_MOST_TITLE_LINES = 4


@dataclass
class Paragraph:
    lines: list[str]
    style: Style
    left: float
    is_code: bool = False
    opens_column: bool = False
    is_turned: bool = False
    """Whether it runs another way than its page, as a stamp in the margin does."""
    is_aside: bool = False
    """Whether it is a note, a header or a footer, which is no heading unless its type is large."""
    first_line: Line | None = None
    continues: bool = False
    """Whether it is the second half of the paragraph before it."""


class _Measure(NamedTuple):
    """Where full lines start and end, and the width below which a line cannot have been wrapped."""

    left: float
    right: float
    narrowest: float


def paragraphs(lines: list[Line], body: Style) -> list[Paragraph]:
    wrapped = sorted(
        above.right - above.left for above, below in pairwise(lines) if _wraps_into(above.text, below.text)
    )
    narrowest = _NARROWEST_PROSE * min(body.size, 12)
    if len(wrapped) > 2:
        narrowest = min(narrowest, 0.6 * wrapped[len(wrapped) // 2])
    column = _measure(lines, narrowest)
    found: list[Paragraph] = []
    for group in _groups(lines, body):
        is_code = len(group) > 1 and not body.monospace and all(line.style.monospace for line in group)
        if is_code:
            found.append(_code(group))
        elif _is_wrapped_title(group, column, body):
            found.append(Paragraph([line.text for line in group], group[0].style, group[0].left))
        else:
            found += _split(group, column)
    found[0].opens_column = True
    return found


def _is_wrapped_title(group: list[Line], column: _Measure, body: Style) -> bool:
    """Whether a few lines in large type are one heading. Its lines are often centred, or broken by hand."""
    if not 1 < len(group) <= _MOST_TITLE_LINES or not _is_large(group[0], body):
        return False
    for above, below in pairwise(group):
        if LIST_MARKER.match(below.text) or _NUMBERED_HEADING.match(below.text) or above.text.endswith((".", "?", "!")):
            return False
        is_centred = abs(above.left + above.right - below.left - below.right) < above.style.size
        is_long = above.right - above.left + _first_word_width(below) > (column.right - column.left) / 2
        if not is_centred and not is_long:
            return False
    return True


def _is_large(line: Line, body: Style) -> bool:
    return line.style.size >= 1.15 * body.size


def _measure(lines: list[Line], narrowest: float) -> _Measure:
    return _Measure(min(line.left for line in lines), max(line.right for line in lines), narrowest)


def _groups(lines: list[Line], body: Style) -> Iterator[list[Line]]:
    """Consecutive lines in one style, with no extra white between them."""
    steps = sorted(_step(above, below) for above, below in pairwise(lines) if below.text[0].islower())
    leading = min(steps[len(steps) // 2], 2.6) if steps else 1.3
    group = [lines[0]]
    for above, below in pairwise(lines):
        upper, lower = above.style, below.style
        wraps = _wraps_into(above.text, below.text)
        is_code = upper.monospace and lower.monospace and not body.monospace
        same_face = upper.bold == lower.bold and upper.monospace == lower.monospace
        same_style = abs(upper.size - lower.size) <= 0.07 * lower.size and (same_face or (wraps and len(group) > 1))
        spaced_like_prose = wraps or is_code or not (above.text.isascii() or ends_sentence(above.text))
        if same_style and _step(above, below) <= (max(2.1, 1.2 * leading) if spaced_like_prose else 1.2 * leading):
            group.append(below)
        else:
            yield group
            group = [below]
    yield group


def _step(above: Line, below: Line) -> float:
    return (below.bottom - above.bottom) / below.style.size


def _wraps_into(text: str, following: str) -> bool:
    return following[0].islower() and not ends_sentence(text) and not LIST_MARKER.match(following)


def _split(group: list[Line], column: _Measure) -> Iterator[Paragraph]:
    edges = _measure(group, column.narrowest)
    paragraph = Paragraph([group[0].text], group[0].style, group[0].left, first_line=group[0])
    for above, line in pairwise(group):
        is_after_sentence = ends_sentence(above.text)
        if _starts_anew(line, above, paragraph, column if is_after_sentence else edges):
            yield paragraph
            paragraph = Paragraph([line.text], line.style, line.left, first_line=line)
        else:
            paragraph.lines.append(line.text)
    yield paragraph


def _starts_anew(line: Line, above: Line, paragraph: Paragraph, edges: _Measure) -> bool:
    text, size = line.text, line.style.size
    is_after_sentence = ends_sentence(above.text)
    in_list = bool(LIST_MARKER.match(paragraph.lines[0]))
    is_narrow = above.right - above.left < edges.narrowest
    stops_short = is_narrow or _room(above, edges) > _first_word_width(line) + size
    if marker := LIST_MARKER.match(text):
        # A line of prose can start with "12." or a dash as well.
        is_bullet = marker["bullet"] is not None and text[0] not in "-–*"
        return is_bullet or in_list or is_after_sentence or stops_short
    if _wraps_into(above.text, text) or above.text.endswith(("-", "\u00ad")):
        return False
    if _NUMBERED_HEADING.match(text) and (line.style.bold or above.text[0].isdigit()) and len(paragraph.lines) == 1:
        return True
    if in_list and line.left < paragraph.left + 0.3 * size and is_after_sentence:
        return True
    is_indented = line.left > above.left + 0.7 * size and not in_list and not is_right_to_left(text)
    is_field = bool(_LABEL.match(text) and _LABEL.match(above.text))
    starts_section = is_indented or bool(_NUMBERED_HEADING.match(text))
    return stops_short or is_field or (starts_section and is_after_sentence)


def _room(line: Line, edges: _Measure) -> float:
    return line.left - edges.left if is_right_to_left(line.text) else edges.right - line.right


def _first_word_width(line: Line) -> float:
    word = _FIRST_WORD.match(line.text)
    return 1.3 * (line.right - line.left) * len(word[0] if word else "") / len(line.text)


def _code(lines: list[Line]) -> Paragraph:
    style, left = lines[0].style, min(line.left for line in lines)
    texts = []
    for line in lines:
        text = ""
        for run in line.runs:
            text = text.ljust(round((run.left - left) / (0.6 * style.size))) + run.text
        texts.append(text)
    return Paragraph(texts, style, left, is_code=True)
