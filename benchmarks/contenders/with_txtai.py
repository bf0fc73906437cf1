"""Its own hybrid search. It is given LlamaIndex's chunks, so its indexing time holds no chunking."""

import json
from pathlib import Path

from txtai import Embeddings

PACKAGES = ["txtai"]


def indexer(task):
    prefixes = {"instructions": {"query": "query: ", "data": "passage: "}} if "e5" in task["embedder"] else {}
    embeddings = Embeddings(path=task["embedder"], hybrid=True, gpu=False, **prefixes)
    chunks = json.loads(Path(task["work"], "chunks.json").read_text())

    def index(documents):
        embeddings.index((json.dumps(place), text, None) for place, text in chunks)
        embeddings.save(task["folder"])

    return index


def searcher(task):
    embeddings = Embeddings()
    embeddings.load(task["folder"])
    return lambda question: [json.loads(place) for place, _ in embeddings.search(question, 5)]
