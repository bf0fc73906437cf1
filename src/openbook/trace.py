"""The record of one `search` or `ask`. What it holds may change between releases."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from openbook.meter import Usage, metered


@dataclass(frozen=True)
class Ranked:
    """A range of a document, as one stage scored it."""

    doc_id: str
    start: int
    end: int
    score: float


@dataclass
class Stage:
    """One step of the pipeline, with its candidates, best first."""

    name: str
    ms: float = 0.0
    candidates: list[Ranked] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Trace:
    queries: list[str] = field(default_factory=list)
    """Every query that was run, in order."""
    searched: list[str] = field(default_factory=list)
    """Those that the passages came from, as they were planned."""
    stages: list[Stage] = field(default_factory=list)
    pending: int = 0
    """How many of the chunks in view have no vector yet, so that only keyword search finds them."""
    language: str = "english"
    """That of the best matches."""
    notes: list[str] = field(default_factory=list)
    """Anything that was left out, cut or changed on the way."""

    @contextmanager
    def timed(self, name: str) -> Iterator[Stage]:
        """A generator must not yield from within this."""
        stage, started = Stage(name), time.perf_counter()
        self.stages.append(stage)
        try:
            with metered() as charges:
                yield stage
            stage.usage = sum(charges, stage.usage)
        finally:
            stage.ms = round(1000 * (time.perf_counter() - started), 2)

    @property
    def usage(self) -> Usage:
        return sum((stage.usage for stage in self.stages), Usage())

    def stage(self, name: str) -> Stage | None:
        """The last stage of this name, if it ran."""
        return next((stage for stage in reversed(self.stages) if stage.name == name), None)
