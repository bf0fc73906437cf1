"""The recall of the scan by bits on real vectors, as their number grows.

Usage: python -m benchmarks.bits BEIR_FOLDER... --work FOLDER [--questions 200]
The sets are searched as one. FOLDER keeps their knowledge bases, for the next run.
"""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.corpus import read_corpus, read_questions
from openbook import KnowledgeBase
from openbook.config.settings import Settings
from openbook.models.local import LocalEmbedder
from openbook.stores.derived.scanning import bit_similarities, to_bits, weighted_bits

KEPT = ((300, 30), (1000, 100), (10_000, 1000))  # by the count, and then by the weight


def vectors_of(data: Path, location: Path) -> np.ndarray:
    with KnowledgeBase(location) as kb:
        if not kb.ids():
            kb.add(read_corpus(data))
    with closing(sqlite3.connect(location / "openbook.db")) as database:
        return np.stack([np.frombuffer(halves, "<f2") for (halves,) in database.execute("SELECT halves FROM vectors")])


def ranks_by_bits(vectors: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Where the count of bits, and their weight, put each query's ten nearest. A tie counts against them."""
    centre = vectors.mean(axis=0)
    bits, ranks = to_bits(vectors, centre), []
    for query in queries:
        both = np.stack([bit_similarities(bits, to_bits(query[None], centre)), weighted_bits(bits, query - centre)])
        ranks += [(both >= both[:, [row]]).sum(axis=1) for row in np.argsort(vectors @ query)[-10:]]
    return np.array(ranks)


def main(args: argparse.Namespace) -> None:
    vectors = np.concatenate([vectors_of(data, args.work / data.name) for data in args.data]).astype(np.float32)
    np.random.default_rng(0).shuffle(vectors)
    embedder = LocalEmbedder(Settings.embedder)
    questions = [row["text"] for data in args.data for row in read_questions(data, args.questions)]
    queries = np.stack([embedder.embed_query(question) for question in questions])
    print(f"{len(queries)} questions. Vectors; recall@10 with {KEPT} kept; the places that 0.99 needs in each pass")
    for part in (16, 8, 4, 2, 1):
        ranks = ranks_by_bits(some := vectors[: len(vectors) // part], queries)
        recalls = [f"{np.mean((ranks <= kept).all(axis=1)):.3f}" for kept in KEPT]
        print(f"{len(some):>9,}", *recalls, np.quantile(ranks, 0.99, axis=0).round())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--questions", type=int, default=200)
    main(parser.parse_args())
