"""Gives vectors to the chunks that have none, a batch at a time, so that a later run goes on from there."""

import time
from dataclasses import replace

from openbook.errors import UnfinishedBatchError
from openbook.indexing.chunking import embedded_text
from openbook.indexing.job import Job
from openbook.records import Generation, Vectors

_FIRST_BATCH, _LARGEST_BATCH = 16, 2048
_BATCH_SECONDS = 2.0


def embed_pending(job: Job, generation: Generation) -> None:
    with job.store.read() as truth:
        total = truth.count_pending(generation.id, replace(job.scope, groups=None))
    done, size = 0, _FIRST_BATCH
    while total:
        job.progress("Embedding chunks", done, total)
        started = time.monotonic()
        if not (count := embed_some(job, generation, size)):
            job.progress("Embedding chunks", total, total)
            return
        done += count
        total = max(total, done)
        size = min(_LARGEST_BATCH, size * 2) if time.monotonic() - started < _BATCH_SECONDS / 2 else size


def embed_some(job: Job, generation: Generation, limit: int = _FIRST_BATCH) -> int:
    """Returns how many chunks there were."""
    with job.store.read() as truth:
        hits = truth.pending(generation.id, replace(job.scope, groups=None), limit)
    if hits:
        texts = {hit.chunk.vector_key: embedded_text(hit.chunk.context, hit.text) for hit in hits}
        vectors = _vectors_for(job, generation, texts)
        with job.store.write() as tx:
            tx.put_vectors(vectors)
    return len(hits)


def _vectors_for(job: Job, generation: Generation, texts: dict[bytes, str]) -> dict[bytes, Vectors]:
    vectors: dict[bytes, Vectors] = {}
    for donor in job.vector_donors:
        with donor.read() as truth:
            vectors |= truth.vectors(list(texts))
    if not (new := [key for key in texts if key not in vectors]):
        return vectors
    try:
        with job.metered():
            made = job.embedder_for(generation.recipe).embed_passages([texts[key] for key in new])
    except UnfinishedBatchError as error:  # what was paid for is kept
        with job.store.write() as tx:
            tx.put_vectors({new[place]: vector for place, vector in error.done.items()})
        raise
    job.report.embedded += len(new)
    return vectors | dict(zip(new, made, strict=True))
