"""Adds up what paid models use during a stretch of work, without every protocol having to return it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Usage:
    """What calls to paid models took. `cost` is in US dollars, and None when a price is unknown."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: Usage) -> Usage:
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, cost)


_charges: ContextVar[list[Usage] | None] = ContextVar("charges", default=None)


@contextmanager
def metered() -> Iterator[list[Usage]]:
    """The charges made on this thread inside the block. A generator must not yield from within it."""
    charges: list[Usage] = []
    token = _charges.set(charges)
    try:
        yield charges
    finally:
        _charges.reset(token)


def charge(usage: Usage) -> None:
    if (charges := _charges.get()) is not None:
        charges.append(usage)
