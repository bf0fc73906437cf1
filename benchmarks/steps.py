"""What each retrieval step gains: the questions that it touches, answered with it on and off.

Usage: python -m benchmarks.steps SETS... --work FOLDER

Each of SETS has files/ and questions.jsonl, or holds folders that do.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.everyday import grade
from fitting.files import read_rows
from openbook import Answer, KnowledgeBase
from openbook.config.settings import STEPS


def counts(answer: Answer, row: dict[str, Any], state: str) -> Counter[str]:
    grades = grade(answer, row)
    return Counter({f"{name} {state}": int(grades.get(name, 0)) for name in ("right", "wrong", "top5")})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True, help="Keeps the sets' knowledge bases, for the next run.")
    args = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in (path.parent for sets in args.sets for path in sorted(sets.rglob("questions.jsonl"))):
        with KnowledgeBase(args.work / folder.name) as kb:
            kb.sync(folder / "files")
            rows = read_rows(folder / "questions.jsonl")
            asked = [(row, kb.ask(row["question"], history=row.get("history"))) for row in rows]
        for step in STEPS:
            with KnowledgeBase(args.work / folder.name, steps=[other for other in STEPS if other != step]) as kb:
                # A step is in the trace if it changed anything.
                for row, answer in (pair for pair in asked if pair[1].trace.stage(step)):
                    totals[step].update(counts(answer, row, "on"), touched=1)
                    totals[step].update(counts(kb.ask(row["question"], history=row.get("history")), row, "off"))
    for step in STEPS:
        total = totals[step]
        changes = (f"{name} {total[f'{name} off']} → {total[f'{name} on']}" for name in ("top5", "right", "wrong"))
        print(f"{step}: {total['touched']} questions;", ", ".join(changes))


if __name__ == "__main__":
    main()
