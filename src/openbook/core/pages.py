"""What a reading process is asked to draw, and what it gives back."""

from typing import NamedTuple


class Quote(NamedTuple):
    text: str
    before: str
    """The page's text up to it, which tells repeats apart."""


class PageRequest(NamedTuple):
    """A page to draw, from 1, and the quotes to highlight on it."""

    number: int
    quotes: list[Quote]


class PagePicture(NamedTuple):
    png: bytes
    highlight_top: float | None
    """How far down the page the highlight starts, from 0 to 1. None if there is none."""
