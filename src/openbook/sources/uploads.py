"""Files that were sent to the server."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import BinaryIO, NamedTuple

from openbook.connectors import Blob, Change, Item
from openbook.core.paths import name_of


class Upload(NamedTuple):
    path: str
    """The file's name, behind the folders that it was sent in."""
    file: BinaryIO


class UploadsConnector:
    """Lists files by the ids that they are to get. It never says that it has named everything, so none is pruned."""

    def __init__(self, uploads: Mapping[str, Upload]) -> None:
        self._uploads = uploads

    def changes(self, cursor: str | None) -> Iterator[Change]:
        return (Item(doc_id, revision="") for doc_id in self._uploads)

    def fetch(self, item: Item) -> Blob:
        upload = self._uploads[item.path]
        return Blob(name_of(upload.path), upload.file.read(), datetime.now(UTC))
