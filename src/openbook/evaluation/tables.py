"""A run's figures as tables, for the terminal and for the page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from openbook.evaluation.sheets import write_sheet
from openbook.evaluation.verdicts import Verdict

Table: TypeAlias = tuple[str, Sequence[str], Sequence[Sequence[object]]]
"""A title, a header and rows."""


def tables_of(summary: Mapping[str, Any]) -> Iterator[Table]:
    return (table for table in _tables(summary) if table[2])


def write_rows(path: Path, summary: Mapping[str, Any]) -> None:
    """One row for each question, as CSV."""
    columns, scores = (
        ("line", "question", "verdict", "stage", "answer", "confidence", "advice"),
        list(summary["counts"]),
    )
    rows = ([*map(row.get, columns), *map(row["scores"].get, scores)] for row in summary["questions"])
    write_sheet(path, (*columns, *scores), rows)


def span(interval: Sequence[float]) -> str:
    return f"{interval[0]:.2f} to {interval[1]:.2f}"


def _tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    for half in ("retrieval", "generation"):
        figures = summary[half].items()
        rows = [
            (name, f"{value:.3f}", span(summary["intervals"][name]), summary["counts"][name]) for name, value in figures
        ]
        yield half.capitalize(), ("metric", "value", "95% interval", "n"), rows
    verdicts = [(name, Verdict(name).stage or "", count) for name, count in summary["verdicts"].items()]
    yield "Verdicts", ("verdict", "stage", "questions"), verdicts
    stages = [(name, f"{s['recall']:.3f}", f"{s['pool_recall']:.3f}") for name, s in summary["stages"].items()]
    yield "Recall after each stage", ("stage", f"in the first {summary['settings']['k']}", "anywhere"), stages
    yield (
        "Latency",
        ("stage", "p50 ms", "p95 ms"),
        [(name, ms["p50"], ms["p95"]) for name, ms in summary["latency"].items()],
    )
    *tokens, dollars = summary["cost"].values()
    yield (
        "Cost per query",
        ("input tokens", "output tokens", "US dollars"),
        [(*tokens, "unknown" if dollars is None else f"{dollars:.6f}")],
    )
    if baseline := summary.get("baseline"):
        changes = [
            (name, f"{m['before']:.3f}", f"{m['after']:.3f}", f"{m['change']:+.3f}", span(m["interval"]))
            for name, m in baseline["metrics"].items()
        ]
        yield (
            f"Against the baseline, on {baseline['n']} questions",
            ("metric", "before", "after", "change", "95% interval"),
            changes,
        )
        for way in ("better", "worse"):
            yield f"Got {way}", ("question", "was", "now"), [list(row.values()) for row in baseline[way]]
