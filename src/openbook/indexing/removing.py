"""Removes documents and sources."""

from openbook.core.protocols import Store
from openbook.core.records import EVERYTHING, Scope
from openbook.errors import InputError
from openbook.indexing.known import Known, stored_sources
from openbook.indexing.options import SyncOptions
from openbook.indexing.rules import source_name_in
from openbook.types import Problem, Report

_BATCH_DOCUMENTS = 500
_FEW_DOCUMENTS = 20


def is_mass_removal(gone: int, stored: int) -> bool:
    return gone > max(_FEW_DOCUMENTS, stored / 2)


def refuse_mass_removal(known: Known, gone: int, options: SyncOptions) -> None:
    """Raise if most of a source is gone, since an unmounted share or a lost right to read looks just like that."""
    if not options.force and is_mass_removal(gone, known.documents):
        source = known.source
        question = "Is a drive or share not mounted?" if source.is_local else "Has its account lost access?"
        raise InputError(
            f"This sync would remove {gone} of the {known.documents} documents of {source.name!r}, so it stopped. "
            f"{question} If they are meant to go, pass --force (force=True)."
        )


def remove_ids(store: Store, report: Report, doc_ids: list[str], scope: Scope) -> None:
    """Remove the documents that a user names. One that is out of scope is reported as not there."""
    sources = stored_sources(store)
    if store.exists():
        remove_documents(store, report, doc_ids, scope=scope)
    removed = set(report.removed)
    report.skipped += [Problem(doc_id, "is not in the knowledge base") for doc_id in doc_ids if doc_id not in removed]
    for name in sorted({source_name_in(doc_id) for doc_id in removed} & sources.keys()):
        report.warnings.append(f"The next sync of {name!r} brings back whatever is still in it. --exclude stops that.")


def remove_source(store: Store, report: Report, name: str) -> None:
    """Remove a source with its documents and its rules."""
    sources = stored_sources(store)
    if name not in sources:
        raise InputError(f"There is no source named {name!r}. The sources are: {', '.join(sources) or 'none'}.")
    with store.read() as snapshot:
        doc_ids = [entry.id for entry in snapshot.brief_entries(name)]
    remove_documents(store, report, doc_ids, source=name)
    with store.write() as tx:
        for entry in tx.brief_entries(name):  # any that another writer has added meanwhile
            tx.remove_document(entry.id)
        tx.remove_source(name)


def remove_documents(
    store: Store,
    report: Report,
    doc_ids: list[str],
    *,
    source: str | None = None,
    scope: Scope = EVERYTHING,
) -> None:
    """Remove documents in batches: with a `source`, only those still its own, and only those in scope."""
    for start in range(0, len(doc_ids), _BATCH_DOCUMENTS):
        with store.write() as tx:
            for doc_id in doc_ids[start : start + _BATCH_DOCUMENTS]:
                entry = tx.entry(doc_id)
                if entry and source in (None, entry.source) and scope.admits(entry.allow):
                    tx.remove_document(doc_id)
                    report.removed.append(doc_id)
