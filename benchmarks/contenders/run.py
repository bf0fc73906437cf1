"""One step for one contender, in its own environment. Prints the result as one line of JSON.

A contender has `PACKAGES`, `indexer(task)` and `searcher(task)`. Both load their models, and return a function.
"""

import json
import sys
import time
from contextlib import redirect_stdout
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement


def index(contender: Any, task: dict[str, Any]) -> float:
    """Seconds from texts to an index on disk, with imports and the loading of models aside."""
    documents, run = json.loads(Path(task["work"], "documents.json").read_text()), contender.indexer(task)
    started = time.perf_counter()
    run(documents)
    return time.perf_counter() - started


def search(contender: Any, task: dict[str, Any]) -> list[Any]:
    run, results = contender.searcher(task), []
    run("A question to warm up with")
    for question in _questions(task):
        started = time.perf_counter()
        results.append((run(question), 1000 * (time.perf_counter() - started)))
    return results


def first(contender: Any, task: dict[str, Any]) -> Any:
    return contender.searcher(task)(_questions(task)[0])


def size(contender: Any, task: dict[str, Any]) -> float:
    """The megabytes of its packages and of all that they need."""
    waiting, seen, files = [Requirement(name) for name in contender.PACKAGES], set(), set()
    while waiting:
        package = metadata.distribution((wanted := waiting.pop()).name)
        if (key := (package.name, *sorted(wanted.extras))) not in seen:
            seen.add(key)
            files.update(Path(file.locate()) for file in package.files or ())
            waiting += [
                need
                for need in map(Requirement, package.requires or ())
                if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras))
            ]
    return sum(file.stat().st_size for file in files if file.exists()) / 1e6


def _questions(task: dict[str, Any]) -> list[str]:
    return json.loads(Path(task["work"], "questions.json").read_text())


if __name__ == "__main__":
    name, step, task = sys.argv[1:]
    with redirect_stdout(sys.stderr):
        result = globals()[step](import_module(f"with_{name}"), json.loads(task))
    print(json.dumps(result), flush=True)
