"""Scratch knowledge bases and timed trials for `tune`. The user's own knowledge base is only read."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import median
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from openbook.api.backend import Backend
from openbook.api.backend_view import BackendView
from openbook.core.protocols import Progress
from openbook.core.records import EVERYTHING, Recipe
from openbook.evaluation import metrics, scoring
from openbook.evaluation.attempt import run_question
from openbook.evaluation.caching import caching_reranker
from openbook.evaluation.gold import Gold
from openbook.evaluation.questions import Question
from openbook.retrieval.caching import CachingReranker
from openbook.types import Document

T = TypeVar("T")
Labelled: TypeAlias = Sequence[tuple[Question, Gold]]
Config: TypeAlias = dict[str, Any]
"""A value for each setting that is tuned."""
_PROBE_CHUNKS = 16


@dataclass(frozen=True)
class Trial:
    """One config's scores, question by question."""

    recall: list[float]
    objective: list[float]
    """The mean of recall and reciprocal rank. It moves with recall, and tells two configs apart on fewer questions."""
    p50_ms: float


class _Measurement(NamedTuple):
    recall: float
    reciprocal_rank: float
    ms: float


class TrialRunner:
    """Runs trials over the documents, or over a sample of them. Vectors and reranker scores are computed once."""

    def __init__(self, view: BackendView, progress: Progress) -> None:
        self.view = view
        self.progress = progress
        self.recipe = view.recipe()
        self.copies: list[Backend] = []
        """The scratch knowledge bases, which last until the runner is closed."""
        self._doc_ids = view.ids()
        self._views: dict[Recipe, BackendView] = {self.recipe: view}
        self._rerankers: dict[Any, CachingReranker | None] = {}
        self._measurements: dict[tuple[str, int, int], _Measurement] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def narrow_to(self, doc_ids: list[str]) -> None:
        """Run all later trials over these documents only."""
        self._doc_ids = doc_ids
        self._views.clear()
        self._measurements.clear()

    def seconds_per_chunk(self) -> float:
        """Time the embedder on a sample of the knowledge base's own chunks."""
        with self.view.snapshot() as snapshot:
            chunks = [(doc_id, chunk) for doc_id in _spread(self._doc_ids) for chunk in snapshot.chunks(doc_id)]
            texts = [chunk.context + snapshot.text(doc_id, chunk.start, chunk.end) for doc_id, chunk in _spread(chunks)]
        embedder = self.view.embedder()
        embedder.embed_query("Is it ready?")  # loads the model
        started = time.perf_counter()
        embedder.embed_passages(texts or ["Is it ready?"])
        return (time.perf_counter() - started) / max(1, len(texts))

    def chunk_counts(self) -> dict[str, int]:
        """How many chunks each document has."""
        with self.view.snapshot() as snapshot:
            return {doc_id: len(snapshot.chunks(doc_id)) for doc_id in self._doc_ids}

    def run(self, config: Config, questions: Labelled, *, depth: int = 5) -> Trial:
        """Search for each question under this config, and score the first `depth` passages."""
        view, reranker = self.view_for(config), self._reranker(config)
        measurements = []
        for done, (question, gold) in enumerate(questions):
            self.progress("Trying settings", done, len(questions))
            key = repr(sorted(config.items())), depth, id(question)
            if key not in self._measurements:
                self._measurements[key] = _measure(view, reranker, question, gold, depth)
            measurements.append(self._measurements[key])
        return Trial(
            recall=[each.recall for each in measurements],
            objective=[(each.recall + each.reciprocal_rank) / 2 for each in measurements],
            p50_ms=median(each.ms for each in measurements),
        )

    def view_for(self, config: Config) -> BackendView:
        """A view under this config. A new chunking is first indexed into a scratch copy."""
        recipe = replace(self.recipe, chunk_tokens=config["chunk_tokens"], chunk_overlap=config["chunk_overlap"])
        if recipe not in self._views:
            self._views[recipe] = self._build(recipe)
        settings = config | {"reranker": self._reranker(config) or "none"}
        return self._views[recipe].with_settings(**settings)

    def _reranker(self, config: Config) -> CachingReranker | None:
        model = config["reranker"]
        if model not in self._rerankers:
            self._rerankers[model] = caching_reranker(self.view.with_settings(reranker=model))
        return self._rerankers[model]

    def _build(self, recipe: Recipe) -> BackendView:
        backend = Backend.behind(self.view)
        copy = backend.scratch_copy(self._documents(), recipe, [backend, *self.copies], self.progress)
        self.copies.append(self._cleanup.enter_context(copy))
        return self.copies[-1].within(self.view.groups)

    def _documents(self) -> Iterator[Document]:
        for doc_id in self._doc_ids:
            with self.view.snapshot() as snapshot:
                document = snapshot.document(doc_id, EVERYTHING)
            if document:
                yield document


def _measure(
    view: BackendView, reranker: CachingReranker | None, question: Question, gold: Gold, depth: int
) -> _Measurement:
    """Score one search, and time it as if the reranker had no cache."""
    saved_before = reranker.seconds_saved if reranker else 0.0
    attempt = run_question(view, question, gold, answering=False)
    seconds_saved = reranker.seconds_saved - saved_before if reranker else 0.0
    is_relevant = [scoring.is_relevant(passage, gold) for passage in attempt.passages[:depth]]
    return _Measurement(
        recall=scoring.recall(attempt.passages, gold, depth),
        reciprocal_rank=metrics.reciprocal_rank(is_relevant),
        ms=attempt.ms + 1000 * seconds_saved,
    )


def _spread(items: list[T]) -> list[T]:
    """About `_PROBE_CHUNKS` of the items, evenly spaced."""
    return items[:: max(1, len(items) // _PROBE_CHUNKS)]
