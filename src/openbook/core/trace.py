"""Writes the trace of one `search` or `ask`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from openbook.core.meter import charge, metered
from openbook.types import Stage, Trace, Usage


class Tracer:
    """What the stages get in place of the trace. It only writes, so that no stage can steer by the record."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._starts: dict[int, int] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[Stage]:
        """Record a stage, with its time and what its paid calls used. A generator must not yield from within this."""
        stage, started = self.open_stage(name), time.perf_counter()
        try:
            with metered() as charges:
                yield stage
            stage.usage = sum(charges, stage.usage)
        finally:
            stage.ms = round(1000 * (time.perf_counter() - started), 2)

    def open_stage(self, name: str) -> Stage:
        """Record a stage whose time and usage the caller fills in, as a stream must."""
        self._trace.stages.append(stage := Stage(name))
        self._starts[id(stage)] = time.time_ns()
        return stage

    def started_at(self, stage: Stage) -> int:
        """When a stage of the trace began, in nanoseconds since 1970."""
        return self._starts[id(stage)]

    @contextmanager
    def step(self, name: str) -> Iterator[Stage]:
        """Like `stage`, but a step that changed nothing and cost nothing is left out."""
        with self.stage(name) as stage:
            yield stage
        if not stage.candidates and not stage.details and stage.usage == Usage():
            self._trace.stages[:] = [other for other in self._trace.stages if other is not stage]

    def note(self, text: str) -> None:
        """Record, once, something that was left out, cut or changed."""
        if text not in self._trace.notes:
            self._trace.notes.append(text)

    def planned(self, queries: Sequence[str]) -> None:
        self._trace.searched = list(queries)

    def searched(self, query: str, language: str) -> None:
        self._trace.queries.append(query)
        self._trace.language = language

    def pending(self, count: int) -> None:
        self._trace.pending = count


@contextmanager
def off_the_record() -> Iterator[Tracer]:
    """A tracer for side searches, whose rankings are not the query's. Their cost goes to the enclosing stage."""
    trace = Trace()
    yield Tracer(trace)
    charge(trace.usage)
