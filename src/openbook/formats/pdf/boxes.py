"""Finds the tick boxes that a page draws as shapes, as a form does once it is printed to PDF."""

from collections.abc import Sequence

from openbook.formats.markup import tick_box
from openbook.formats.pdf.annotations import Field
from openbook.formats.pdf.layout import Word
from openbook.formats.pdf.rules import Area, Shape
from openbook.formats.pdf.words import upright

_SMALLEST, _LARGEST = 6, 18
_MOST_SHAPES = 600  # more small ones make a chart or a map
_TICKS = ("X", "x", "✓", "✔", "✗", "✘", "×")


def drawn_boxes(shapes: Sequence[Shape], words: list[Word], turns: int) -> tuple[list[Field], list[Word]]:
    """The boxes that stand beside a word, and the words without the ticks in those.

    If none is ticked there are none: empty squares alone may be bullets, or hold a tick that is not seen here.
    """
    if len(shapes) > _MOST_SHAPES:
        return [], words
    fields: list[Field] = []
    ticks: set[int] = set()
    for area in dict.fromkeys(shape.area for shape in shapes if _is_box(shape)):
        if any(_holds(field.area, area) or _holds(area, field.area) for field in fields):
            continue  # the same box, filled and then outlined
        left, right, top, bottom = upright(*area, turns)
        level = [word for word in words if word.top < (top + bottom) / 2 < word.bottom]
        inside = [word for word in level if left < (word.left + word.right) / 2 < right]
        if len(level) == len(inside) or any(word.text not in _TICKS for word in inside):
            continue  # it has no label, or holds a figure or a letter
        is_ticked = bool(inside) or any(not _is_box(shape) and _holds(area, shape.area) for shape in shapes)
        fields.append(Field(tick_box(is_ticked), area, is_box=True))
        ticks.update(map(id, inside))
    if all(field.text == tick_box(False) for field in fields):
        return [], words
    return fields, [word for word in words if id(word) not in ticks]


def _is_box(shape: Shape) -> bool:
    left, bottom, right, top = shape.area
    return shape.is_empty_frame and _SMALLEST <= right - left <= _LARGEST and abs(right - left - (top - bottom)) < 1.5


def _holds(outer: Area, inner: Area) -> bool:
    """Whether a shape lies in the middle of a box, and is large enough to be a mark."""
    left, bottom, right, top = inner
    width = outer[2] - outer[0]
    is_central = (
        abs(left + right - outer[0] - outer[2]) < width / 2 and abs(bottom + top - outer[1] - outer[3]) < width / 2
    )
    return is_central and min(right - left, top - bottom) > width / 4
