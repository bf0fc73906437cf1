"""Records each question without its asker, and sums them up by day."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from openbook.core.activity import Asked, timestamp
from openbook.core.protocols import Store
from openbook.text.questions import is_small_talk
from openbook.types import Answer


@dataclass(frozen=True)
class Totals:
    """The questions of some span of time."""

    questions: int
    answered: int
    unsure: int
    not_found: int
    median_ms: int | None
    p95_ms: int | None
    input_tokens: int
    output_tokens: int
    cost: float
    """In US dollars, without the questions that have no known price."""
    unpriced: int


def record_question(store: Store, question: str, answer: Answer, seconds: float, *, keeps_text: bool) -> None:
    """Count a question. Its text is kept only if it went unanswered, and "Thanks!" is not counted at all."""
    if is_small_talk(question):
        return
    usage = answer.usage
    asked = Asked(
        timestamp(), answer.outcome, round(1000 * seconds), usage.input_tokens, usage.output_tokens, usage.cost
    )
    with store.activity(writes=True) as activity:
        activity.put_question(asked, question if answer.refused and keeps_text else None)


def usage_by_day(store: Store, days: int) -> tuple[dict[str, Totals], Totals]:
    """The totals of each of the last days, in UTC and ending with today, and of all of them."""
    dates = [timestamp(days=-ago)[:10] for ago in reversed(range(days))]
    with store.activity() as activity:
        questions = activity.questions(dates[0])
    by_date = defaultdict(list)
    for question in questions:
        by_date[question.asked[:10]].append(question)
    return {date: _totals(by_date[date]) for date in dates}, _totals(questions)


def _totals(questions: list[Asked]) -> Totals:
    outcomes = Counter(question.outcome for question in questions)
    times = [question.milliseconds for question in questions]
    return Totals(
        questions=len(questions),
        answered=outcomes["answered"],
        unsure=outcomes["unsure"],
        not_found=outcomes["not_found"],
        median_ms=round(float(np.median(times))) if times else None,
        p95_ms=round(float(np.percentile(times, 95))) if times else None,
        input_tokens=sum(question.input_tokens for question in questions),
        output_tokens=sum(question.output_tokens for question in questions),
        cost=sum(question.cost or 0.0 for question in questions),
        unpriced=sum(question.cost is None for question in questions),
    )
