"""Time, memory and disk to index real documents with the default models. Linux only.

Usage: python benchmarks/indexing.py BEIR_FOLDER...
"""

import sys
import tempfile
import time
from dataclasses import replace

from corpus import read_corpus
from scale import disk_mb, peak_mb

from openbook import KnowledgeBase

if __name__ == "__main__":
    documents = [replace(d, id=f"{n}/{d.id}") for n, data in enumerate(sys.argv[1:]) for d in read_corpus(data)]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with KnowledgeBase(folder) as kb:
            chunks = kb.add(documents).embedded
        print(f"{len(documents):,} documents, {chunks:,} chunks: {time.perf_counter() - started:.0f} s")
        print(f"peak {peak_mb()} MB, disk {disk_mb(folder)} MB")
