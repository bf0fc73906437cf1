"""Finds the special case that a question asks about, so that the general rule is not quoted alone."""

from collections.abc import Sequence

from openbook.answering.extractive.features import Asked
from openbook.answering.extractive.selector import Choice
from openbook.answering.passages import NumberedPassage
from openbook.text.english.quoting import GENERIC_STEMS
from openbook.text.numbers import quantities
from openbook.text.words import stems


def special_case(asked: Asked, best: Choice, others: Sequence[Choice]) -> tuple[Choice, Choice] | None:
    """The special case and the general rule, if another choice has another figure than the best one, under a heading
    of the question's that the best one lacks. The general rule is the one with more of the question's words.

    Asked for the hotel limit in London, the models prefer "The hotel limit is 140" to a "London supplement".
    """
    if not asked.wants_figure:
        return None
    lacking = _lacking(asked, best)
    for other in others:
        if lacking.intersection(stems(_own_heading(other.excerpt.passage), asked.language)) and _differ(best, other):
            return (other, best) if len(_lacking(asked, other)) >= len(lacking) else (best, other)
    return None


def _lacking(asked: Asked, choice: Choice) -> set[str]:
    return asked.asking_terms - GENERIC_STEMS - set(stems(choice.excerpt.passage.prose.text, asked.language))


def _own_heading(passage: NumberedPassage) -> str:
    return passage.heading.rpartition(" > ")[2] or passage.title


def _differ(one: Choice, other: Choice) -> bool:
    """Whether their deciding statements give different figures in one unit."""
    ones, others = (set(quantities(choice.excerpt.focus.prose.text)) for choice in (one, other))
    return not {unit for _, unit in ones}.isdisjoint(unit for _, unit in others - ones)
