"""Stores documents and files that belong to no source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from openbook.connectors import Connector, Item
from openbook.core.protocols import Store
from openbook.core.records import Scope
from openbook.core.validation import checked_document
from openbook.errors import InputError, ReadError
from openbook.indexing.reading import ItemReader, Read
from openbook.indexing.rules import in_force
from openbook.indexing.run import Run
from openbook.indexing.writes import Incoming
from openbook.indexing.writing import Writer
from openbook.types import Document, Problem, Report


def add_documents(writer: Writer, run: Run, documents: Iterable[Document], uploader: str | None) -> None:
    """Store documents that `checked_documents` gave."""
    total = len(documents) if isinstance(documents, Sequence) else None

    def incoming() -> Iterator[Incoming]:
        for done, document in enumerate(documents, start=1):
            yield Incoming(document, uploader=uploader)
            run.advance("Storing documents", done, total)

    writer.write(incoming())


def add_files(
    writer: Writer, reader: ItemReader, connector: Connector, label: Callable[[Read, Document], Incoming]
) -> list[Problem]:
    """Store what a connector lists, each as `label` makes it. Returns the files that could not be read."""
    failed = []

    def incoming(results: Iterable[Read | None]) -> Iterator[Incoming]:
        for read in filter(None, results):
            if isinstance(read.result, ReadError):
                failed.append(Problem(read.item.path, read.result.reason))
            else:
                yield label(read, read.result)

    items = [change for change in connector.changes(None) if isinstance(change, Item)]
    with closing(reader.read(items, len(items))) as results:
        writer.write(incoming(results))
    return failed


def share_document(store: Store, report: Report, doc_id: str, allow: list[str], scope: Scope) -> None:
    """Give a document another audience. One that is missing or out of scope is reported as failed."""
    with store.write() as tx:
        entry = tx.entry(doc_id)
        if entry is None or not scope.admits(entry.allow):
            report.failed.append(Problem(doc_id, "is not in the knowledge base"))
            return
        if entry.source is not None:
            raise InputError(f"Who may see this document is set at its source, {entry.source!r}. Change it there.")
        [shared] = in_force(tx, [replace(entry, own_allow=allow)])
        tx.put_entry(shared)
    (report.unchanged if shared.allow == entry.allow else report.updated).append(doc_id)


def checked_documents(documents: Iterable[Document]) -> Iterable[Document]:
    """Check a list whole, before anything changes. A generator may be larger than memory, so check it as it goes."""
    if isinstance(documents, Sequence):
        return [checked_document(document) for document in documents]
    return map(checked_document, documents)
