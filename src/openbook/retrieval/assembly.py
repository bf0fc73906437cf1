"""Turns ranked chunks into passages: neighbours become one, and no text comes back twice."""

from collections.abc import Sequence
from dataclasses import dataclass

from openbook.core.protocols import Snapshot
from openbook.retrieval.candidates import Candidate
from openbook.retrieval.dates import date_of
from openbook.text.outline import trim
from openbook.types import Passage, page_at

_MEAN_SHARE = 2 / 3  # of the longest passage. Once there are k, later hits widen them until they average this


@dataclass(eq=False)
class _Run:
    """Chunks that follow each other in one section, the best first."""

    members: list[Candidate]
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    def touches(self, candidate: Candidate) -> bool:
        hit, own = candidate.hit, self.members[0].hit
        if (hit.doc_id, hit.chunk.heading) != (own.doc_id, own.chunk.heading):
            return False
        overlaps = hit.chunk.shown_start < self.end and self.start < hit.chunk.shown_end
        return overlaps or any(abs(member.hit.ordinal - hit.ordinal) == 1 for member in self.members)


def assemble(
    ranked: Sequence[Candidate], snapshot: Snapshot, *, k: int, longest: int, is_exhaustive: bool
) -> list[Passage]:
    """Make at most k passages, best first. `is_exhaustive` says that the ranking holds every match that there is."""
    runs: list[_Run] = []
    for rank, candidate in enumerate(ranked, start=1):
        run = _run_of(candidate)
        neighbours = [other for other in runs if other.touches(candidate)]
        apart = [other for other in runs if other not in neighbours]
        joined = _joined([*neighbours, run])
        adds_nothing = joined.length <= max((other.length for other in neighbours), default=0)
        can_still_fill = is_exhaustive or len(apart) + 1 + len(ranked) - rank >= k
        total = joined.length + sum(other.length for other in apart)
        fits = joined.length <= longest and (len(runs) < k or total <= _MEAN_SHARE * k * longest)
        if neighbours and (adds_nothing or (can_still_fill and fits)):
            apart.insert(runs.index(neighbours[0]), joined)
            runs = apart
        elif len(runs) < k and (rest := _apart_from(run, neighbours)):
            runs.append(rest)
    passages = [_passage(run, snapshot) for run in runs]
    return [passage for passage in passages if passage.text]


def count_runs(candidates: Sequence[Candidate]) -> int:
    """The fewest passages that these chunks can make."""
    runs: list[_Run] = []
    for candidate in candidates:
        neighbours = [run for run in runs if run.touches(candidate)]
        runs = [*(run for run in runs if run not in neighbours), _joined([*neighbours, _run_of(candidate)])]
    return len(runs)


def _run_of(candidate: Candidate) -> _Run:
    return _Run([candidate], candidate.hit.chunk.shown_start, candidate.hit.chunk.shown_end)


def _joined(runs: Sequence[_Run]) -> _Run:
    members = [member for run in runs for member in run.members]
    return _Run(members, min(run.start for run in runs), max(run.end for run in runs))


def _apart_from(run: _Run, neighbours: Sequence[_Run]) -> _Run | None:
    for other in neighbours:
        if other.start <= run.start:
            run.start = max(run.start, other.end)
        else:
            run.end = min(run.end, other.start)
    return run if run.start < run.end else None


def _passage(run: _Run, snapshot: Snapshot) -> Passage:
    best = run.members[0].hit
    first = min((member.hit.chunk for member in run.members), key=lambda chunk: chunk.start)
    text = snapshot.text(best.doc_id, run.start, run.end)
    left, right = trim(text, 0, len(text))
    return Passage(
        doc_id=best.doc_id,
        start=run.start + left,
        end=run.start + right,
        text=text[left:right],
        title=best.title,
        heading=best.chunk.heading,
        page=page_at(best.pages, run.start + left),
        metadata=best.metadata,
        score=run.members[0].score,
        relevance=max(member.relevance for member in run.members),
        date=date_of(best, snapshot),
        similarity=max((m.similarity for m in run.members if m.similarity is not None), default=None),
        table_header=first.table_header,
        page_starts=[start for start in best.pages if run.start + left < start < run.end],
    )
