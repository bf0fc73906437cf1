"""Builds a new generation from the stored text while the old one serves, and switches in one transaction."""

from openbook.core.protocols import Snapshot, Store
from openbook.core.records import EVERYTHING, Entry, Generation, Recipe
from openbook.errors import StoreError
from openbook.indexing.compute import Compute
from openbook.indexing.embedding import PendingChunks
from openbook.indexing.generations import warn_of_window
from openbook.indexing.run import Run
from openbook.indexing.writing import chunks_by_id
from openbook.types import Document

_BATCH_DOCUMENTS = 100


def reindex(store: Store, run: Run, compute: Compute, pending: PendingChunks, recipe: Recipe) -> None:
    """Chunk and embed every document by the recipe. It goes on from a stopped run that had the same one."""
    warn_of_window(run, compute, recipe)
    with store.write() as tx:
        generation = tx.next_generation()
        if generation is None or generation.recipe != recipe:
            generation = tx.begin_generation(recipe)
    while True:  # documents that others write meanwhile take another round
        _stage_documents(store, run, compute, generation)
        pending.embed_all(generation)
        with store.write() as tx:
            _require_ours(tx, generation)
            if not tx.unstaged_ids(generation.id) and not tx.count_pending(generation.id, EVERYTHING):
                tx.switch_generation(generation.id)
                run.report.updated += tx.ids(EVERYTHING)
                break
    store.tidy()


def _stage_documents(store: Store, run: Run, compute: Compute, generation: Generation) -> None:
    """Chunk the documents that have no chunks in the new generation yet."""
    with store.read() as snapshot:
        doc_ids = snapshot.unstaged_ids(generation.id)
    for start in range(0, len(doc_ids), _BATCH_DOCUMENTS):
        end = min(start + _BATCH_DOCUMENTS, len(doc_ids))
        batch = _stored_documents(store, doc_ids[start:end])
        chunks = chunks_by_id(compute, generation.recipe, [document for _, document in batch])
        with store.write() as tx:
            _require_ours(tx, generation)
            for entry, _ in batch:
                current = tx.entry(entry.id)
                if current and current.digest == entry.digest:
                    tx.stage_chunks(generation.id, entry.id, chunks[entry.id])
        run.advance("Chunking documents", end, len(doc_ids))


def _stored_documents(store: Store, doc_ids: list[str]) -> list[tuple[Entry, Document]]:
    """Those of the documents that still exist, each with its entry."""
    found = []
    for doc_id in doc_ids:
        with store.read() as snapshot:
            entry, document = snapshot.entry(doc_id), snapshot.document(doc_id, EVERYTHING)
        if entry and document:
            found.append((entry, document))
    return found


def _require_ours(snapshot: Snapshot, generation: Generation) -> None:
    if snapshot.next_generation() != generation:
        raise StoreError("Another `reindex` took over from this one. Let it finish, and check `openbook status`.")
