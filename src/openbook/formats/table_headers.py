"""Tells how many rows a table's header has, where its cells may be merged, and joins them into one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)\W*\d[\W\d]*")  # a year is a label
_DEEPEST = 4


class Slot(NamedTuple):
    """One place in a table's grid."""

    cell: object
    """The same for all the places that a merged cell covers."""
    text: str


def header_depth(grid: Sequence[Sequence[Slot]]) -> int:
    """The number of header rows: one, and one more for each row that divides a merged label above it."""
    depth = 1
    while depth < min(len(grid) - 1, _DEEPEST) and _is_lower_header(*grid[depth - 1 : depth + 2]):
        depth += 1
    return depth


def joined_header(rows: Sequence[Sequence[Slot]]) -> list[str]:
    """Turns "2025" merged over "Plan" and "Actual" into "2025 Plan" and "2025 Actual"."""
    return [" ".join(dict.fromkeys(slot.text for slot in column if slot.text)) for column in zip(*rows, strict=False)]


def _is_lower_header(upper: Sequence[Slot], row: Sequence[Slot], below: Sequence[Slot]) -> bool:
    columns = list(zip(upper, row, strict=False))
    divides = any(
        top.cell == next_top.cell and top.text and slot.cell != next_slot.cell and slot.text and next_slot.text
        for (top, slot), (next_top, next_slot) in pairwise(columns)
    )
    if not divides or any(_FIGURE.fullmatch(slot.text) for slot in row):
        return False
    if {slot.text for slot in row[1:] if slot.text} & {slot.text for slot in below[1:]}:
        return False  # values such as "Yes", which the next row has too
    # "Name" over a first and a last name is divided too, but by a row like any other.
    has_corner = any(top.cell == slot.cell or not (top.text and slot.text) for top, slot in columns)
    has_repeats = len({slot.text for slot in row}) < len(row)
    return has_corner or has_repeats or any(_FIGURE.fullmatch(slot.text) for slot in below)
