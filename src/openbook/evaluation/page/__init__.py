"""`eval --html`: a run as one page that needs no other file."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

from openbook.evaluation.page.charts import funnel, line_chart
from openbook.evaluation.page.markup import Html, joined, table, tag
from openbook.evaluation.run import Outcome
from openbook.evaluation.tables import tables_of
from openbook.evaluation.verdicts import Verdict
from openbook.types import Passage

_HEAD = Html(
    """<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
_LOSSES = {
    "Indexed": (Verdict.NOT_INDEXED, Verdict.SPLIT_BY_CHUNKING),
    "Retrieved": (Verdict.FILTERED_OUT, Verdict.NOT_RETRIEVED),
    "In the passages": (Verdict.RANKED_OUT,),
    "Not refused": (Verdict.WRONGLY_REFUSED,),
    "Right": (Verdict.WRONG_ANSWER, Verdict.UNFAITHFUL),
}


def render(name: str, summary: Mapping[str, Any], outcomes: Sequence[Outcome]) -> str:
    style = Html(resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    header = tag(
        "header",
        tag("h1", f"Openbook on {name}"),
        tag("p", f"{summary['verdicts'].get('ok', 0):,} of {summary['n']:,} questions are ok."),
        *(tag("p", warning, class_="warning") for warning in summary["warnings"]),
    )
    figures = [(title, table(columns, rows)) for title, columns, rows in tables_of(summary)]
    sections = [tag("section", tag("h2", title), body) for title, body in [*_charts(summary, outcomes), *figures]]
    order = list(Verdict)
    failures = sorted((o for o in outcomes if o.verdict.stage or o.error), key=lambda o: order.index(o.verdict))
    sections.append(tag("section", tag("h2", f"Failures ({len(failures):,})"), *map(_failure, failures), class_="wide"))
    head = tag("head", _HEAD, tag("title", f"Openbook on {name}"), tag("style", style))
    return "<!doctype html>\n" + tag("html", head, tag("body", header, tag("main", *sections)), lang="en")


def _charts(summary: Mapping[str, Any], outcomes: Sequence[Outcome]) -> Iterator[tuple[str, Html]]:
    settings, answered = summary["settings"], [outcome for outcome in outcomes if outcome.answer]
    verdicts = [o.verdict for o in outcomes if o.question.answerable and (o.verdict.stage or o.verdict is Verdict.OK)]
    if verdicts:
        steps = [("Answerable", len(verdicts))]
        for label, losses in list(_LOSSES.items())[: None if answered else 3]:
            steps.append((label, steps[-1][1] - sum(verdict in losses for verdict in verdicts)))
        yield "Where answers are lost", funnel(steps)
    if by_k := [(int(k), recall) for k, recall in summary["recall_by_k"].items()]:
        yield (
            "Recall against k",
            line_chart({"recall": by_k}, ticks=(1, 5, 10, 15, 20), marked=settings["k"], axis="passages"),
        )
    kinds = {"unanswerable, refused": False, "answerable, refused": True}
    confidences = {
        label: [o.answer.confidence for o in answered if o.answer and o.question.answerable is is_answerable]
        for label, is_answerable in kinds.items()
    }
    if curves := {label: _refusals(values) for label, values in confidences.items() if values}:
        chart = line_chart(
            curves, ticks=(0, 0.25, 0.5, 0.75, 1), marked=settings["min_confidence"], axis="min_confidence"
        )
        yield "Refusals against the threshold", chart


def _refusals(confidences: Sequence[float]) -> list[tuple[float, float]]:
    """A confidence of 0 is refused at any threshold."""
    return [(step / 100, sum(c < step / 100 or not c for c in confidences) / len(confidences)) for step in range(101)]


def _failure(outcome: Outcome) -> Html:
    question, answer = outcome.question, outcome.answer
    facts = {
        "Expected": "a refusal" if question.answerable is False else " / ".join(question.answers or question.quotes),
        "In": ", ".join(sorted(outcome.gold.doc_ids)[:5]),
        "Answer": answer and f"{answer.text} (confidence {answer.confidence:.2f})",
        "Ranks": ", ".join(f"{stage} {rank or 'none'}" for stage, rank in outcome.ranks.items()),
        "Advice": outcome.error or outcome.verdict.advice,
    }
    listed = tag("dl", *(joined((tag("dt", name), tag("dd", value))) for name, value in facts.items() if value))
    passages = (_passage(number, passage, outcome) for number, passage in enumerate(outcome.passages, start=1))
    return tag("details", tag("summary", tag("code", outcome.verdict.value), question.text), listed, *passages)


def _passage(number: int, passage: Passage, outcome: Outcome) -> Html:
    """With the gold text marked."""
    parts: list[str] = []
    at = 0
    for place in sorted(place for place in outcome.gold.places if place.doc_id == passage.doc_id):
        start, end = max(at, place.start - passage.start), min(len(passage.text), place.end - passage.start)
        if start < end:
            parts += [passage.text[at:start], tag("mark", passage.text[start:end])]
            at = end
    label = " · ".join(
        filter(None, (f"[{number}] {passage.doc_id}", passage.heading, f"relevance {passage.relevance:.2f}"))
    )
    return joined((tag("small", label), tag("blockquote", *parts, passage.text[at:])))
