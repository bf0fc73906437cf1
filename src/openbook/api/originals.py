"""Gets the file that a document was read from: out of the store, or from its source if it is still the same."""

import mimetypes
from pathlib import Path

from openbook.api.connectors import connected
from openbook.api.engine import Engine
from openbook.connectors import Blob, Item
from openbook.core.paths import name_of
from openbook.core.records import Entry, Scope, Source
from openbook.errors import OriginalChangedError, ReadError, SourceError
from openbook.indexing.archives import Archives
from openbook.indexing.digests import bytes_digest
from openbook.sources.folder import FolderConnector, revision_of
from openbook.types import Original

# Python's own table, which is the same on every machine. The system's would be read by the module's functions.
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".odp": "application/vnd.oasis.opendocument.presentation",
    ".epub": "application/epub+zip",
    ".md": "text/markdown",
    ".rtf": "application/rtf",
    ".webp": "image/webp",
}


def original_of(engine: Engine, doc_id: str, scope: Scope) -> Original | None:
    """None if the document is out of scope, or was never a file."""
    with engine.store.read() as snapshot:
        entry = snapshot.entry(doc_id)
        if entry is None or entry.original is None or not scope.admits(entry.allow):
            return None
        data = snapshot.original(entry.original.digest)
        source = snapshot.sources().get(entry.source or "")
    name = name_of(entry.original.name or doc_id)
    if data is None:
        if source is None:
            return None
        data = _fetched_again(engine, source, entry)
    extension = f".{entry.own_metadata.get('type', '')}"
    return Original(name, _MEDIA_TYPES.get(extension, "application/octet-stream"), data)


def _fetched_again(engine: Engine, source: Source, entry: Entry) -> bytes:
    assert entry.original is not None
    changed = OriginalChangedError(
        f"{entry.id} has changed or gone since it was indexed. Try again after the next sync."
    )
    try:
        content = _from_disk(engine, source, entry) if source.is_local else _from_connector(engine, source, entry)
    except (ReadError, OSError) as error:
        raise changed from error
    if not isinstance(content, Blob) or entry.original.digest not in ("", bytes_digest(content.data)):
        raise changed
    return content.data


def _from_disk(engine: Engine, source: Source, entry: Entry) -> object:
    parser = engine.workers.parser()
    connector = FolderConnector(Path(source.address), parser.load)
    path = source.path_of(entry.id)
    blob = Archives(connector, parser).fetch_stored(entry, Item(path, ""))
    if entry.original and entry.original.digest:
        return blob
    revision = revision_of(connector.locate(path).stat())  # all that format 1 recorded of the file
    return blob if revision and entry.fingerprint.endswith(f" {revision}") else None


def _from_connector(engine: Engine, source: Source, entry: Entry) -> object:
    assert entry.item is not None
    parser = engine.workers.parser()
    if source.address:
        with connected(source.address, engine.config.named.settings()) as connector:
            return Archives(connector, parser).fetch_stored(entry, entry.item)
    if source.name not in engine.connectors:
        raise SourceError(
            f"{entry.id} came from a connector that this process does not have. Sync it with `keep_originals` set."
        )
    return Archives(engine.connectors[source.name], parser).fetch_stored(entry, entry.item)
