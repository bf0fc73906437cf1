"""Writes a cell whose parts have fonts of their own."""

from collections.abc import Iterable
from typing import NamedTuple

from openbook.formats.raised import LEVEL, with_raised_text_apart


class Run(NamedTuple):
    text: str
    is_struck: bool | None = None
    """None leaves it to the cell's font."""
    position: str = ""
    """RAISE or LOWER, if it is not on the line."""


def standing_text(runs: Iterable[Run], *, is_cell_struck: bool) -> tuple[str, bool]:
    """The text that is not struck out, and whether any was."""
    pieces, has_struck = [], False
    for text, is_struck, position in runs:
        if is_cell_struck if is_struck is None else is_struck:
            has_struck = has_struck or bool(text.strip())
        else:
            pieces.append(f"{position}{text}{LEVEL}" if position else text)
    return with_raised_text_apart("".join(pieces)), has_struck
