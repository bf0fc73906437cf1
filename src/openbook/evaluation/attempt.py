"""One question, put through the real `search` or `ask`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from openbook.api.backend_view import BackendView
from openbook.evaluation import metrics
from openbook.evaluation.gold import Gold
from openbook.evaluation.questions import Question
from openbook.evaluation.scoring import STAGES, is_correct, is_retrieved
from openbook.types import Answer, Passages, Ranked


@dataclass
class Attempt:
    """What came of asking a question once."""

    question: Question
    gold: Gold
    view: BackendView
    """With the question's groups, and the settings of this attempt."""
    passages: Passages
    answer: Answer | None
    """None if it was only searched."""
    correct: bool | None
    """None if there is no answer, or nothing to grade it by."""
    ms: float

    def ranks(self) -> dict[str, int | None]:
        """The gold's rank in each stage that ran."""
        return {name: self.rank_in(name) for name in (*STAGES, "passages") if self.passages.trace.stage(name)}

    def rank_in(self, stage_name: str) -> int | None:
        """The gold's rank in a stage of the trace, counting from 1. Of several searches, the best."""
        stages = [stage for stage in self.passages.trace.stages if stage.name == stage_name]
        if stage_name == "passages":  # only the last were returned
            stages = stages[-1:]
        ranks = [self._rank_among(stage.candidates) for stage in stages]
        return min((rank for rank in ranks if rank is not None), default=None)

    def _rank_among(self, candidates: Sequence[Ranked]) -> int | None:
        """The first rank by which the candidates, taken together, have retrieved the gold."""
        doc_ids, ranges = self.gold.doc_ids, self.gold.ranges
        relevant = []
        for rank, candidate in enumerate(candidates, start=1):
            if candidate.doc_id in doc_ids and (not ranges or metrics.overlaps(candidate, ranges)):
                relevant.append(candidate)
                if is_retrieved(relevant, self.gold):
                    return rank
        return None


def run_question(view: BackendView, question: Question, gold: Gold, *, answering: bool) -> Attempt:
    """Ask a question as its own groups, or only search for it if `answering` is false."""
    view = view.within(question.groups)
    started = time.perf_counter()
    if answering:
        answer = view.with_settings(answer_cache_mb=0).ask(
            question.text, where=question.where, history=question.history
        )
        passages = Passages(answer.passages, answer.trace)
        correct = is_correct(answer, question, gold)
    else:
        answer, correct = None, None
        passages = view.search(question.text, where=question.where, history=question.history)
    return Attempt(question, gold, view, passages, answer, correct, 1000 * (time.perf_counter() - started))
