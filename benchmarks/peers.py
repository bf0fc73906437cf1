"""Openbook beside LlamaIndex and txtai: same data, models and cores, in one run. Linux and macOS.

Usage: python -m benchmarks.peers DATA [--questions 200] [--embedder NAME]
DATA is a BEIR-style folder, or holds sets with files/ and questions.jsonl, which are searched as one.
The first run installs the peers into .tools/peers, from contenders/requirements.txt.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.corpus import read_corpus, read_questions
from fitting.files import read_rows
from fitting.labels import holds
from openbook import Document, KnowledgeBase
from openbook.config.presets import PRESETS
from openbook.config.settings import Settings
from openbook.evaluation import metrics
from openbook.evaluation.questions import DocumentRange

CONTENDERS = Path(__file__).with_name("contenders")
ENVIRONMENT = Path(__file__).parents[1] / ".tools" / "peers"
PAIRS = (("openbook", "llamaindex"), ("openbook fast", "llamaindex"), ("openbook fast", "txtai"))


@dataclass(frozen=True)
class Figures:
    recall: float
    chars: float
    """Of the top five together."""
    index_s: float
    query_ms: float
    cold_s: float
    memory_mb: float
    install_mb: float


def peers_python() -> str:
    python, done, wanted = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed", CONTENDERS / "requirements.txt"
    if not done.exists() or done.read_bytes() != wanted.read_bytes():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True, stdout=sys.stderr)
        done.write_bytes(wanted.read_bytes())
    return str(python)


def step(python: str, contender: str, name: str, task: dict[str, Any]) -> tuple[Any, float, float]:
    """One step in a new process: its result, the seconds until that came, and its peak memory in MB."""
    command = [python, CONTENDERS / "run.py", contender, name, json.dumps(task)]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert process.stdout
    result = process.stdout.readline()
    seconds = time.perf_counter() - started
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{contender} failed at {name}")
    return json.loads(result), seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def read_sets(folder: Path, limit: int, work: Path) -> tuple[list[Document], list[dict[str, Any]]]:
    """The sets' files as Openbook reads them, and their answerable questions that follow no other."""
    sets = sorted(folder.glob("*/questions.jsonl"))
    with KnowledgeBase(work / "texts", embedder="none") as kb:
        for path in sets:
            kb.sync(path.with_name("files"), name=path.parent.name)
        documents = [kb.get(doc_id) for doc_id in kb.ids()]
    rows = [row for path in sets for row in read_rows(path) if row["answerable"] and not row.get("history")]
    return documents, [row | {"text": row["question"]} for row in rows[:limit]]


def recall(question: dict[str, Any], found: list[list[Any]], texts: dict[str, str]) -> float:
    """recall@5 where a question has evidence or strings to hold, and doc_recall@5 where it has neither."""
    if "must" in question:
        return holds(" ".join(texts[doc_id][start:end] for doc_id, start, end in found[:5]), question["must"])
    ranges = [DocumentRange(*hit) for hit in found[:5]]
    if not question.get("evidence"):
        return len(question["gold"] & {hit.doc_id for hit in ranges}) / len(question["gold"])
    return metrics.covers(metrics.top_ranges(ranges, 5), [DocumentRange(**span) for span in question["evidence"]])


def measure(
    python: str, contender: str, task: dict[str, Any], questions: list[dict[str, Any]], texts: dict[str, str]
) -> Figures:
    index_s, _, index_mb = step(python, contender, "index", task)
    results, _, search_mb = step(python, contender, "search", task)
    return Figures(
        recall=mean(recall(question, found, texts) for question, (found, _) in zip(questions, results, strict=True)),
        chars=mean(sum(end - start for _, start, end in found[:5]) for found, _ in results),
        index_s=index_s,
        query_ms=median(ms for _, ms in results),
        cold_s=median(step(python, contender, "first", task)[1] for _ in range(3)),
        memory_mb=max(index_mb, search_mb),
        install_mb=step(python, contender, "size", task)[0],
    )


def row(name: str, cells: Any) -> None:
    print(f"{name:<30}", *(f"{cell:>11}" for cell in cells), flush=True)


def main(args: argparse.Namespace, work: Path) -> None:
    if any(args.data.glob("*/questions.jsonl")):
        documents, questions = read_sets(args.data, args.questions, work)
    else:
        documents, questions = read_corpus(args.data), read_questions(args.data, args.questions)
    peers, texts = peers_python(), {document.id: document.text for document in documents}
    (work / "documents.json").write_text(
        json.dumps([{"id": d.id, "title": d.title, "text": d.text} for d in documents])
    )
    (work / "questions.json").write_text(json.dumps([question["text"] for question in questions]))
    task = {"work": str(work), "embedder": args.embedder}
    task |= {key: getattr(Settings, key) for key in ("reranker", "candidates", "chunk_tokens", "chunk_overlap")}
    figures = {}
    row("", Figures.__dataclass_fields__)
    for name, python, contender, preset in (
        ("openbook", sys.executable, "openbook", "default"),
        ("openbook fast", sys.executable, "openbook", "fast"),
        ("llamaindex", peers, "llamaindex", None),
        ("txtai", peers, "txtai", None),  # after LlamaIndex, whose chunks it is given
    ):
        own_task = task | {"folder": str(work / name), "preset": preset}
        figures[name] = measure(python, contender, own_task, questions, texts)
        row(name, (f"{value:.3f}" if value < 10 else f"{value:.0f}" for value in asdict(figures[name]).values()))
    print("\nHow many times better Openbook is:")
    for ours, theirs in PAIRS:
        mine, other = asdict(figures[ours]), asdict(figures[theirs])
        ratios = (mine[key] / other[key] if key == "recall" else other[key] / mine[key] for key in mine)
        row(f"{ours} / {theirs}", (f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--embedder", default=PRESETS["fast"]["embedder"])
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
