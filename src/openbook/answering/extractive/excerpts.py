"""Cuts from a passage the stretch that is likeliest to hold the answer, for its length."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from openbook.answering.extractive.context import governing, needed, procedure
from openbook.answering.passages import NumberedPassage, Statement
from openbook.text.inline import without_tags
from openbook.text.outline import Range
from openbook.text.prose import Prose

LONGEST_ANSWER = 1150
_COST_OF_A_CHARACTER = 0.0002
"""Another hundred characters are quoted if that adds two points to the chance of holding the answer."""
_SOME_STEPS_ANSWER = 0.85


@dataclass(frozen=True)
class Excerpt:
    """A range of a passage, and its deciding statement."""

    focus: Statement
    start: int
    end: int
    probability: float
    """That one of its statements is the answer, by the statement model, if the passages have one."""
    is_focused: bool = False
    """Whether the focus stands out from the other statements. In a procedure, none does."""

    @property
    def passage(self) -> NumberedPassage:
        return self.focus.passage

    @property
    def statements(self) -> list[Statement]:
        return [each for each in self.passage.statements if self.start <= each.start and each.end <= self.end]

    @cached_property
    def lines_above(self) -> list[Range]:
        """The lines that govern it, and lie too far above to be in its range."""
        lines = {*governing(self.statements[0]), *governing(self.focus)}
        return sorted(line for line in lines if line[1] <= self.start)

    @cached_property
    def prose(self) -> Prose:
        """As models read it, after its title, heading and governing lines. Offsets count from its start."""
        text = self.passage.text
        lead = " ".join([self.passage.lead, *(Prose(text[start:end]).text for start, end in self.lines_above)])
        header = self.statements[0].table_header
        return Prose(text[self.start : self.end], lead=lead.strip(" :"), table_header=header)


def cut_excerpt(passage: NumberedPassage, probabilities: Sequence[float], longest: int, *, is_how_to: bool) -> Excerpt:
    """Weigh each run of statements, with all that they need, by its share of the probability less its length."""
    statements, total = passage.statements, sum(probabilities) or 1.0
    starts, sums = [statement.start for statement in statements], [0.0, *accumulate(probabilities)]

    def inside(run: Range) -> range:
        return range(bisect_left(starts, run[0]), bisect_left(starts, run[1]))

    def probability(run: Range) -> float:
        return sums[inside(run).stop] - sums[inside(run).start]

    def worth(run: Range) -> float:
        return probability(run) / total - _COST_OF_A_CHARACTER * _length(passage, run)

    def is_cut_for_room() -> bool:
        return _length(passage, max(_runs(passage, len(passage.text)), key=worth)) > room

    likeliest = statements[probabilities.index(max(probabilities))]
    room = longest - _overhead(likeliest)
    run = max(sorted({*_runs(passage, room), _least(likeliest, room)}), key=worth)
    focus = max(inside(run), key=probabilities.__getitem__)
    if is_how_to and (steps := procedure(statements[focus])):
        # Steps that stop halfway mislead, so they come whole at any length, unless some of them are the answer.
        is_lead_in = statements[focus].start == steps[0] and statements[focus].block.kind != "list"
        is_about_all = is_lead_in or (run[0] <= steps[0] and probability(run) / total < _SOME_STEPS_ANSWER)
        both = min(run[0], steps[0]), max(run[1], steps[1])
        if _length(passage, both) <= room:
            run = both
        elif _length(passage, steps) <= room or is_about_all or is_cut_for_room():
            run = steps
        return Excerpt(statements[focus], *run, probability(run))
    return Excerpt(statements[focus], *run, probability(run), probabilities[focus] >= probability(run) / 2)


def excerpt_at(passage: NumberedPassage, start: int, end: int) -> Excerpt:
    """The statements that overlap a range, where it is known beforehand that they are wanted."""
    inside = [each for each in passage.statements if each.start < end and start < each.end] or passage.statements
    return Excerpt(inside[0], inside[0].start, inside[-1].end, 1.0)


def _runs(passage: NumberedPassage, room: int) -> Iterator[Range]:
    """Each run of neighbouring statements that fits, widened to what they need."""
    needs = [needed(statement) for statement in passage.statements]
    for first, (start, end) in enumerate(needs):
        for next_start, next_end in needs[first:]:
            start, end = min(start, next_start), max(end, next_end)
            if _length(passage, (start, end)) > room:
                break
            yield start, end


def _least(statement: Statement, room: int) -> Range:
    """What a statement needs; or, if that is far too long, the statement alone."""
    run = needed(statement)
    return run if _length(statement.passage, run) <= max(room, LONGEST_ANSWER) else (statement.start, statement.end)


def _overhead(statement: Statement) -> int:
    """The characters that a quote of this statement may have above it."""
    above = sum(_length(statement.passage, line) for line in governing(statement))
    heading = statement.passage.heading.rpartition(" > ")[2] if statement.block.kind == "list" else ""
    return min(above, 200) + len(heading) + 2 * len(statement.table_header)


def _length(passage: NumberedPassage, run: Range) -> int:
    text = passage.text[slice(*run)]
    return len(without_tags(text)) if "<" in text else len(text)
