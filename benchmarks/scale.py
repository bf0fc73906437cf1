"""Search at scale, on clustered synthetic vectors and 40-word chunks, ten to a document. Linux only.

Usage: python benchmarks/scale.py FOLDER [--chunks 1000000] [--postgres URL --postgres-chunks 200000]
FOLDER is filled once and kept. PostgreSQL gets a copy of it as it passes that size.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from openbook import Document, KnowledgeBase

DIMENSION, CLUSTERS, WORDS, BLOCK, QUERIES = 384, 2000, 50_000, 10_000, 60
# A view's groups, its `where`, and which of every thousand documents it has.
VIEWS = {
    "all": (None, None, range(1000)),
    "groups 10%": (["tenth", "few"], None, range(0, 1000, 10)),
    "groups 0.1%": (["few"], None, range(1)),
    "where 90%": (None, {"place": {"$lt": 900}}, range(900)),
    "where 10%": (None, {"place": {"$lt": 100}}, range(100)),
    "where 0.1%": (None, {"place": 7}, range(7, 8)),
}


class Clustered:
    """A text that starts with `nN` gets the Nth vector, and any other the same one."""

    name, window = "clustered", 512

    def __init__(self) -> None:
        self._centres = np.random.default_rng(0).standard_normal((CLUSTERS, DIMENSION), np.float32)
        self._last: tuple[int, np.ndarray] | None = None

    def block(self, number: int) -> np.ndarray:
        if self._last is None or self._last[0] != number:
            rng = np.random.default_rng(number + 1)
            vectors = self._centres[rng.integers(CLUSTERS, size=BLOCK)] + rng.standard_normal(
                (BLOCK, DIMENSION), np.float32
            )
            self._last = number, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return self._last[1]

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [text.count(" ") + 1 for text in texts]

    def embed_passages(self, texts: Sequence[str]) -> list[np.ndarray]:
        numbers = (int(found[1]) if (found := re.match(r"N(\d+)", text)) else 0 for text in texts)
        return [self.block(number // BLOCK)[number % BLOCK] for number in numbers]


def texts(first: int, count: int, length: int) -> list[str]:
    """Words by Zipf's law, less the hundred commonest, and four stop words."""
    ranks = np.exp(np.random.default_rng(first).uniform(np.log(100), np.log(WORDS), (count, length))).astype(int)
    spelled = str.maketrans("0123456789", "bcdfghjkmp")
    return [
        f"N{first + n} is the {' '.join(map(str, row)).translate(spelled)} of it."
        for n, row in enumerate(ranks.tolist())
    ]


def documents(first: int, last: int) -> Iterator[Document]:
    for number in range(first // 10, last // 10):
        group = "few" if number % 1000 == 0 else "tenth" if number % 10 == 0 else "rest"
        yield Document(
            str(number), "\n\n".join(texts(10 * number, 10, 35)), metadata={"place": number % 1000}, allow=[group]
        )


def opened(location: str) -> KnowledgeBase:
    return KnowledgeBase(location, embedder=Clustered(), chunk_tokens=45, chunk_overlap=0, rerank=False)


def load(args: argparse.Namespace) -> None:
    with opened(args.folder) as kb:
        done, seconds = 10 * len(kb.ids()), 0.0
        for size in sorted({args.chunks // 10, args.postgres_chunks if args.postgres else 0, args.chunks}):
            if size > done:
                started = time.perf_counter()
                kb.add(documents(done, size))
                done, seconds = size, seconds + time.perf_counter() - started
                print(
                    f"loaded {size:,} chunks in {seconds:.0f} s; peak {peak_mb()} MB; disk {disk_mb(args.folder)} MB",
                    flush=True,
                )
                if args.postgres and size == args.postgres_chunks:
                    started = time.perf_counter()
                    kb.copy(args.postgres)
                    print(f"copied to PostgreSQL in {time.perf_counter() - started:.0f} s", flush=True)


def search(location: str) -> None:
    """In a process of its own, for its memory and its time to open."""
    queries, started = texts(BLOCK * 10_000, QUERIES, 5), time.perf_counter()
    with opened(location) as kb:
        kb.search(queries[0])
        figures: dict[str, object] = {"open and first search, s": round(time.perf_counter() - started, 2)}
        views = {name: kb.view(groups) if groups else kb for name, (groups, *_) in VIEWS.items()}
        times, found = defaultdict(list), defaultdict(list)
        for number, query in enumerate(queries):
            # In turns, so that other work weighs on all alike, and each is as often the first to read a query's pages.
            for name in np.roll(list(VIEWS), number).tolist():
                view = views[name]
                passages = timed(times[f"p50 ms, {name}"], view.search, query, where=VIEWS[name][1])
                dense = passages.trace.stage("dense").candidates[:10]
                found[name].append({int(view.get(c.doc_id).text[c.start + 1 : c.end].split()[0]) for c in dense})
        for number, query in enumerate(queries[:15]):
            changed = Document("changing", "\n\n".join(texts(BLOCK * 10_000 + 100 + 10 * number, 10, 35)))
            timed(times["one document changed, ms"], kb.add, [changed])
            timed(times["p50 ms, straight after a write"], kb.search, query)
            timed(times["p50 ms, where 90%, straight after a write"], kb.search, query, where=VIEWS["where 90%"][1])
        timed(times["status, ms"], kb.status)
        kb.remove(["changing"])
        figures |= {name: round(median(some), 1) for name, some in times.items()} | {"peak MB": peak_mb()}
        print(json.dumps(figures | recalls(found, queries, 10 * len(kb.ids())), indent=2))


def timed(times: list[float], call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    started = time.perf_counter()
    result = call(*arguments, **options)
    times.append(1000 * (time.perf_counter() - started))
    return result


def recalls(found: dict[str, list[set[int]]], queries: list[str], chunks: int) -> dict[str, float]:
    embedder = Clustered()
    vectors = np.stack(embedder.embed_passages(queries))
    scores = np.concatenate([embedder.block(number) @ vectors.T for number in range(chunks // BLOCK)])
    figures = {}
    for name, (*_, places) in VIEWS.items():
        rows = np.flatnonzero(np.isin(np.arange(chunks) // 10 % 1000, places))
        exact = [set(rows[np.argpartition(scores[rows, n], -10)[-10:]].tolist()) for n in range(len(queries))]
        figures[f"recall@10, {name}"] = round(mean(len(a & b) / 10 for a, b in zip(exact, found[name], strict=True)), 3)
    return figures


def peak_mb() -> int:
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


def disk_mb(folder: str) -> int:
    return sum(file.stat().st_size for file in Path(folder).rglob("*")) // 10**6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--chunks", type=int, default=1_000_000)
    parser.add_argument("--postgres")
    parser.add_argument("--postgres-chunks", type=int, default=200_000)
    parser.add_argument("--search-only", action="store_true")
    args = parser.parse_args()
    if args.search_only:
        search(args.folder)
    else:
        load(args)
        for location in filter(None, (args.folder, args.postgres)):
            subprocess.run([sys.executable, __file__, location, "--search-only"], check=True)
