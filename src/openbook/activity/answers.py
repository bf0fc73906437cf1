"""Saves an answer, and gives it back only while its reader may see the text that it came from."""

import copy
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace

from openbook.core.activity import Json
from openbook.core.filters import OneOf
from openbook.core.protocols import Snapshot
from openbook.core.records import EVERYTHING, CatalogRow, Scope
from openbook.types import Answer, Trace

_NOT_SAVED = ("passages", "trace", "usage")


def save(answer: Answer, snapshot: Snapshot) -> Json:
    """The answer as JSON, with the ids of its sources. Its passages are saved as ranges, without their text."""
    whole = asdict(replace(answer, passages=[], trace=Trace()))
    fields = {name: value for name, value in whole.items() if name not in _NOT_SAVED}
    sources = {citation["doc_id"] for citation in _citations(fields)}
    if answer.trace.stage("llm"):  # it may have drawn on a passage that it does not cite
        sources |= {passage.doc_id for passage in answer.passages}
    documents = documents_in(snapshot, EVERYTHING, sources | {passage.doc_id for passage in answer.passages})
    return {
        "fields": fields,
        "sources": sorted(sources),
        "passages": [{"doc_id": p.doc_id, "start": p.start, "end": p.end, "page": p.page} for p in answer.passages],
        "digests": {doc_id: row.digest for doc_id, row in documents.items()},
    }


def restore(saved: Json, snapshot: Snapshot, scope: Scope) -> Json | None:
    """The answer as this scope may see it now. None if a source is gone, is out of view, or has lost what was quoted.

    `outdated` says that a source has changed in some other way. Passages that are gone or changed are left out.
    """
    documents = documents_in(snapshot, scope, {*saved["digests"], *saved["sources"]})
    if not documents.keys() >= set(saved["sources"]):
        return None
    answer: Json = copy.deepcopy(saved["fields"])
    if not all(_find_again(citation, documents[citation["doc_id"]], snapshot) for citation in _citations(answer)):
        return None
    unchanged = {doc_id for doc_id, row in documents.items() if row.digest == saved["digests"].get(doc_id)}
    passages = [
        {
            **passage,
            "title": documents[passage["doc_id"]].title,
            "text": snapshot.text(passage["doc_id"], passage["start"], passage["end"]),
        }
        for passage in saved["passages"]
        if passage["doc_id"] in unchanged
    ]
    return answer | {"passages": passages, "outdated": not unchanged.issuperset(saved["sources"])}


def documents_in(snapshot: Snapshot, scope: Scope, doc_ids: Collection[str]) -> dict[str, CatalogRow]:
    """Those of these documents that exist and are in scope."""
    return {row.id: row for row in snapshot.catalog(Scope(scope.groups, OneOf("doc_id", tuple(doc_ids))))}


def _citations(answer: Json) -> Iterator[Json]:
    yield from answer["citations"]
    if answer["closest"]:
        yield answer["closest"]
    for conflict in answer["conflicts"]:
        yield conflict["citation"]
    if answer["verification"]:
        for claim in answer["verification"]["claims"]:
            yield from claim["evidence"]


def _find_again(citation: Json, row: CatalogRow, snapshot: Snapshot) -> bool:
    """Point a citation at where its quote is now. Returns False if the document no longer has it."""
    quote = citation["quote"]
    citation["title"] = row.title
    if snapshot.text(row.id, citation["start"], citation["end"]) == quote:
        return True
    document = snapshot.document(row.id, EVERYTHING)
    if document is None or (start := document.text.find(quote)) < 0:
        return False
    citation.update(start=start, end=start + len(quote), page=document.page_at(start))
    return True
