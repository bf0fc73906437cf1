"""The last answers, in memory, so that a complaint has the one that was given even if no conversation kept it."""

from collections import deque

from openbook.access.callers import Caller
from openbook.types import Answer

_KEPT = 200


class RecentAnswers:
    def __init__(self) -> None:
        self._answers: deque[tuple[Caller, str, Answer]] = deque(maxlen=_KEPT)

    def add(self, caller: Caller, question: str, answer: Answer) -> None:
        self._answers.appendleft((caller, question, answer))

    def find(self, caller: Caller, question: str) -> Answer | None:
        """The last answer that this caller got to this question."""
        return next((answer for *asked, answer in self._answers if asked == [caller, question]), None)
