"""Finds a quote among the words on a page.

The stored text has Markdown's marks, mended hyphens and another order of reading, so only letters and digits are
compared, and a quote that is not there whole is found piece by piece.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openbook.core.pages import Quote
from openbook.text.words import folded

_SHORTEST_PIECE = 6
_CLOSE = 40
"""A shorter piece, such as a table's cell, counts if the page has it once, or within so many letters of the last."""


class Box(NamedTuple):
    """A rectangle of a picture, in pixels from its top left."""

    left: float
    top: float
    right: float
    bottom: float


class Glyphs(NamedTuple):
    """A character or a word, and where it is drawn."""

    text: str
    box: Box


def boxes_of(page: Sequence[Glyphs], quotes: Sequence[Quote]) -> list[Box]:
    """A box for each line of the quotes."""
    owners = [index for index, glyphs in enumerate(page) for _ in _letters(glyphs.text)]
    letters = "".join(_letters(glyphs.text) for glyphs in page)
    boxes: list[Box] = []
    pieces = (piece for quote in quotes for piece in _pieces(letters, _letters(quote.before), _letters(quote.text)))
    for start, end in pieces:
        for glyphs in page[owners[start] : owners[end - 1] + 1]:
            if boxes and _continues(boxes[-1], glyphs.box):
                boxes[-1] = _around(boxes[-1], glyphs.box)
            elif glyphs.text.strip():
                boxes.append(glyphs.box)
    return boxes


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def _pieces(page: str, before: str, quote: str) -> Iterator[tuple[int, int]]:
    """The ranges of the page's letters that make up the quote's."""
    if not quote:
        return
    if starts := _starts(page, quote):
        start = starts[min(before.count(quote), len(starts) - 1)]
        yield start, start + len(quote)
        return
    done, position = 0, len(before)
    while done < len(quote):
        length = 0
        while done + length < len(quote) and quote[done : done + length + 1] in page:
            length += 1
        starts = _starts(page, quote[done : done + length])
        start = min(starts, key=lambda start: abs(start - position), default=0)
        is_placed = len(starts) == 1 or 0 <= start - position <= _CLOSE
        if length >= _SHORTEST_PIECE or (length > 1 and is_placed):
            yield start, start + length
            done, position = done + length, start + length
        else:
            done += 1


def _starts(page: str, piece: str) -> list[int]:
    return [match.start() for match in re.finditer(re.escape(piece), page)] if piece else []


def _continues(line: Box, box: Box) -> bool:
    """Whether a box is level with a line, and no further from it than a wide space."""
    height = line.bottom - line.top
    is_level = line.top <= (box.top + box.bottom) / 2 <= line.bottom
    return is_level and box.left <= line.right + height and box.right >= line.left - height


def _around(first: Box, second: Box) -> Box:
    lefts, tops, rights, bottoms = zip(first, second, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
