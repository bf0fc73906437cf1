"""Fits the selector's three models, each on what the one before it chose for sets that it had not seen."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fitting.files import read_rows, save_weights
from fitting.labels import Must, holds, statement_labels
from fitting.regression import fit_logistic
from fitting.softmax import fit_softmax
from openbook import Document
from openbook.answering.extractive.answerer import selector_for
from openbook.answering.extractive.features import SIMILARITY, Asked
from openbook.answering.extractive.quotes import quote_of
from openbook.answering.extractive.selector import Choice, Selector, Statements
from openbook.answering.passages import NumberedPassage
from openbook.answering.relevance import relevant
from openbook.answering.weights import Weights, log_odds
from openbook.api.backend import Backend
from openbook.config.layers import Layers
from openbook.core.trace import Tracer
from openbook.errors import InputError
from openbook.types import Trace

_STATEMENT_PENALTY, _EXCERPT_PENALTY = 20.0, 10.0


@dataclass
class _Case:
    """One question, and what each model makes of it."""

    set_name: str
    must: Must | None
    """None if the documents don't answer it."""
    asked: Asked
    selector: Selector
    statements: Statements
    labels: list[bool]
    choices: list[Choice] = field(default_factory=list)
    winner: list[Choice] = field(default_factory=list)
    _readings: dict[int, Choice] = field(default_factory=dict)

    def read(self, choice: Choice) -> Choice:
        """The choice once the reader has seen it, which it does only once."""
        number = choice.excerpt.passage.number
        if number not in self._readings:
            self._readings[number] = self.selector.read(self.asked, choice)
        return self._readings[number]

    def is_right(self, choice: Choice) -> bool:
        return self.must is not None and holds(quote_of(choice.excerpt).text, self.must)


def fit_selector(folders: Sequence[Path], work: Path, limit: int | None, held_out: Path | None) -> Path:
    """Fit for the models that the settings name. Also write to `held_out` the weights that leave out each set."""
    if len(folders) < 2:
        raise InputError("Fitting the selector takes two sets or more, as each is scored by a fit on the others.")
    cases = [case for folder in folders for case in _cases(folder, work / folder.name, limit)]
    statement = _in_turn(cases, _fit_statements)
    for case in cases:
        selector = replace(case.selector, weights={**case.selector.weights, "statement": statement[case.set_name]})
        case.choices = [choice for choice in selector.choose(case.asked, case.statements) if choice.features]
    names, settings = [folder.name for folder in folders], Layers.named_by_user({}).settings()
    models = {"reranker": settings.reranker}
    save_weights("selector", models, names, {"statement": statement[None]})
    models["reader"] = settings.reader
    save_weights("selector", models, names, _fit_excerpts(cases, without=SIMILARITY)[None])
    models["embedder"] = settings.embedder
    fitted = _fit_excerpts(cases)
    if held_out:
        each = {name: {"statement": statement[name], **fitted[name]} for name in names}
        held_out.write_text(json.dumps(each), encoding="utf-8")
    return save_weights("selector", models, names, fitted[None])


def _fit_excerpts(cases: Sequence[_Case], without: str = "") -> dict[str | None, dict[str, Weights]]:
    """The two models that weigh excerpts, for each set that is left out, and without one feature."""
    excerpt = _in_turn(cases, lambda some: _fit_choices(some, lambda case: case.choices, without))
    for case in cases:
        best = max(case.choices, key=lambda choice: log_odds(excerpt[case.set_name], choice.features))
        case.winner = [case.read(best)]
    confidence = _in_turn(cases, lambda some: _fit_choices(some, lambda case: case.winner, without))
    return {name: {"excerpt": excerpt[name], "confidence": confidence[name]} for name in excerpt}


def _in_turn(cases: Sequence[_Case], fit: Callable[[Sequence[_Case]], Weights]) -> Mapping[str | None, Weights]:
    """For each set, the weights from all the others; and under None, those from every set."""
    left_out = [None, *dict.fromkeys(case.set_name for case in cases)]
    return {name: fit([case for case in cases if case.set_name != name]) for name in left_out}


def _fit_statements(cases: Sequence[_Case]) -> Weights:
    found = [case for case in cases if any(case.labels)]
    groups = [case.statements.features for case in found]
    return fit_softmax(groups, [case.labels for case in found], penalty=_STATEMENT_PENALTY)


def _fit_choices(cases: Sequence[_Case], choices_of: Callable[[_Case], Sequence[Choice]], without: str) -> Weights:
    pairs = [(case, choice) for case in cases for choice in choices_of(case)]
    labels = [case.is_right(choice) for case, choice in pairs]
    rows = [{name: value for name, value in choice.features.items() if name != without} for _, choice in pairs]
    return fit_logistic(rows, labels, penalty=_EXCERPT_PENALTY)


def _cases(folder: Path, location: Path, limit: int | None) -> Iterator[_Case]:
    """A question in several parts is left out, as its labels don't say which part they answer."""
    with Backend(location) as kb:
        settings = kb.settings()
        for question, must in _index(kb, folder, limit):
            part, *other_parts = kb.evidence(question).parts
            passages = relevant([NumberedPassage(*each) for each in part.passages.items()], settings.min_relevance)
            if passages and not other_parts:
                asked = Asked(part.query, part.language, part.missing)
                selector = selector_for(settings, kb.reranker(), kb.reader(), part, Tracer(Trace()))
                # A shortlist would be by today's weights, which have seen the sets that are to be held out.
                statements = selector.describe(asked, passages, part.chunks, in_full=True)
                labels = statement_labels(passages, must) if must else []
                yield _Case(folder.name, must, asked, selector, statements, labels)


def _index(kb: Backend, folder: Path, limit: int | None) -> list[tuple[str, Must | None]]:
    """Index a set, and return its first questions, each with what its answer must hold."""
    if folder.is_file():
        kb.sync(folder.with_name(folder.stem.removesuffix("-questions")))
        rows = _sample(read_rows(folder), limit)
        return [(row["question"], [row["answer"]] if row.get("answerable", True) else None) for row in rows]
    if (folder / "questions.jsonl").exists():
        kb.sync(folder / "files")
        rows = [row for row in read_rows(folder / "questions.jsonl") if not row.get("history")]
        return [(row["question"], row["must"] if row["answerable"] else None) for row in _sample(rows, limit)]
    kb.add(Document(row["_id"], row["text"], row.get("title", "")) for row in read_rows(folder / "corpus.jsonl.gz"))
    rows = _sample(read_rows(folder / "queries.jsonl"), limit)
    return [(row["text"], [row["answers"]] if row.get("answerable", True) else None) for row in rows]


def _sample(rows: list[dict[str, Any]], limit: int | None) -> list[dict[str, Any]]:
    """The rows with the highest hashes. The benchmarks sample those with the lowest."""
    by_hash = sorted(rows, key=lambda row: hashlib.sha256(json.dumps(row, sort_keys=True).encode()).digest())
    return by_hash[::-1][:limit]
