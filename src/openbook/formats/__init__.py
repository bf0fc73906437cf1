"""Reads a file into a Document whose text is Markdown.

A parser is a module here with `parse(data, options) -> Content`. It is imported when its first file is read.
It never sees the file's name, so its errors are worded to follow it: "is damaged. …".
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from openbook.connectors import Blob
from openbook.core.listing import FileBlob
from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import limits, unread
from openbook.formats.dispatch import parse_as, type_of
from openbook.formats.file_types import (
    FILE_TYPES,
    HEAD_BYTES,
    HOLDS_FILES,
    IMAGE,
    PDF,
    detect_file_type,
    extension_of,
    type_by_name,
)
from openbook.formats.ocr.choice import engine_name
from openbook.formats.options import ReadOptions
from openbook.formats.slack_export import if_unpacked
from openbook.text.dates import date_in_name, stated_date
from openbook.types import Document, Metadata

__all__ = ["load", "modified_metadata", "parse", "read", "version"]

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOTION_ID = re.compile(r"(?<=\S) [\da-f]{32}(?:_all)?$")
_DEFAULTS = ReadOptions()
_REVISIONS = [(file_type.parser, file_type.revision) for file_type in FILE_TYPES]
_ALL_PARSERS = f"any-{zlib.crc32(repr(_REVISIONS).encode()):08x}"


def read(path: str | os.PathLike[str], password: str | None = None, options: ReadOptions | None = None) -> Document:
    """Read one file, opening it with `password` if it is locked, within the limits in `options`.

    Raises ReadError, or UnsupportedFileError when it holds nothing that Openbook reads.
    """
    options = options or _DEFAULTS
    if password is not None:
        options = replace(options, password=password)
    return parse(load(path, options), options)


def load(path: str | os.PathLike[str], options: ReadOptions, *, is_any_type: bool = False) -> Blob:
    """A file's bytes. One of no known type is refused from its first bytes, unless `is_any_type`."""
    file = Path(path)
    with _naming(_shown_name(file.name)):
        blob = _load(file, options, is_any_type)
    return blob if is_any_type else if_unpacked(blob, options.max_file_mb * limits.MEGABYTE)


def parse(blob: Blob, options: ReadOptions) -> Document:
    """Read a file's bytes. The document's id is the blob's name."""
    name = _shown_name(blob.name)
    with _naming(name):
        file_type = type_of(replace(blob, name=name))
        limits.check(len(blob.data) / limits.MEGABYTE, "max_file_mb", options)
        content = parse_as(file_type, blob.data, options)

    text = _encodable(content.text)
    extension = extension_of(name) or file_type.usual_extension
    metadata: Metadata = {**content.metadata, "type": extension, **modified_metadata(blob)}
    if "date" not in metadata and (date := stated_date(text) or date_in_name(Path(name).stem)):
        metadata["date"] = date
    title = " ".join(_encodable(content.title).split()) or _NOTION_ID.sub("", Path(name).stem)
    return Document(name, text, title, metadata, pages=content.pages, warnings=[*map(_encodable, content.warnings)])


def version(path: str | os.PathLike[str], options: ReadOptions | None = None) -> str | None:
    """The version of the parser for a file of this name, or None if it is not worth opening.

    It goes into the file's fingerprint, so a sync reads the file again when it changes. The file is not opened.
    """
    name = os.path.basename(path)  # noqa: PTH119 (a Path is several times slower)
    if unread.by_name(name, extension_of(name)):
        return None
    file_type = type_by_name(name)
    # An attachment, or a file whose name says nothing, may go to any parser.
    parser = (
        _ALL_PARSERS if file_type is None or file_type in HOLDS_FILES else f"{file_type.parser}-{file_type.revision}"
    )
    if file_type not in (None, *HOLDS_FILES, PDF, IMAGE):
        return parser
    options = options or _DEFAULTS
    engine = engine_name(options)
    return f"{parser}+{engine}-{options.ocr_language}" if engine else parser


def modified_metadata(blob: Blob) -> Metadata:
    """When a blob was last changed, to the second and in UTC, if that is known."""
    return {"modified": blob.modified.astimezone(UTC).isoformat(timespec="seconds")} if blob.modified else {}


def _encodable(text: str) -> str:
    """Replaces lone surrogates, which no store takes. They come from invalid bytes in names and broken fonts."""
    return _SURROGATE.sub("\ufffd", text)


def _shown_name(name: str) -> str:
    return _encodable(unicodedata.normalize("NFC", name.rpartition("/")[2]))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the file's name before the reason of any error."""
    try:
        yield
    except ReadError as error:
        raise type(error)(_encodable(error.reason), name=name) from error.__cause__


def _load(file: Path, options: ReadOptions, is_any_type: bool) -> FileBlob:
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError("is a folder. Name a file in it, or sync the folder.")
        if not stat.S_ISREG(status.st_mode):
            raise UnsupportedFileError("is not a regular file. Save its content to a file first.")
        with file.open("rb") as stream:
            if not is_any_type:
                detect_file_type(file.name, stream.read(HEAD_BYTES))
            limits.check(status.st_size / limits.MEGABYTE, "max_file_mb", options)
            stream.seek(0)
            data = stream.read()
        modified = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(status.st_mtime))
    except FileNotFoundError as error:
        raise ReadError(f"does not exist in {file.parent}. Check the path.") from error
    except (OSError, ValueError, OverflowError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or repr(error)
        raise ReadError(f"cannot be opened ({cause}). Check the path and its permissions.") from error
    return FileBlob(file.name, data, modified, path=str(file))
