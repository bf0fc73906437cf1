"""Reads a file into a Document whose text is Markdown.

A reader is a module here with `parse(data, password) -> Content`. It is imported when its first file is read.
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats.content import Content
from openbook.formats.kinds import BY_EXTENSION, Kind, kind_of
from openbook.text.dates import date_in_name, stated_date
from openbook.types import Document, Metadata

__all__ = ["read", "version"]

_SURROGATE = re.compile("[\ud800-\udfff]")


def read(path: str | os.PathLike[str], password: str | None = None) -> Document:
    """Read one file. Raises ReadError, or UnsupportedFileError when it holds nothing that Openbook reads."""
    file = Path(path)
    name = _encodable(unicodedata.normalize("NFC", file.name))
    try:
        kind, data, modified = _load(file)
        content = _parse(kind, data, password)
    except ReadError as error:
        raise type(error)(f"{name} {error}") from error.__cause__

    text = _encodable(content.text)
    metadata: Metadata = {**content.metadata, "type": _extension(name) or kind.extensions[0], "modified": modified}
    if "date" not in metadata and (date := stated_date(text) or date_in_name(Path(name).stem)):
        metadata["date"] = date
    title = " ".join(_encodable(content.title).split()) or Path(name).stem
    return Document(name, text, title, metadata, pages=content.pages, warnings=content.warnings)


def version(path: str | os.PathLike[str]) -> str | None:
    """The version of the reader for this file name, or None if there is no reader. The file is not opened."""
    kind = BY_EXTENSION.get(_extension(os.fspath(path)))
    return f"{kind.reader}-{kind.revision}" if kind else None


def _extension(name: str) -> str:
    return os.path.splitext(name)[1][1:].lower()  # noqa: PTH122 (a Path is several times slower)


def _encodable(text: str) -> str:
    """Lone surrogates come from invalid bytes in names and from broken fonts, and no store takes them."""
    return _SURROGATE.sub("\ufffd", text)


def _load(file: Path) -> tuple[Kind, bytes, str]:
    """The file's kind, bytes and modified time. A file of no known kind is refused from its first bytes."""
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError("is a folder. Name a file in it, or sync the folder.")
        if not stat.S_ISREG(status.st_mode):
            raise UnsupportedFileError("is not a regular file. Save its content to a file first.")
        with file.open("rb") as stream:
            kind = kind_of(_extension(file.name), stream.read(2048))
            stream.seek(0)
            data = stream.read()
        modified = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(status.st_mtime))
    except FileNotFoundError as error:
        raise ReadError(f"does not exist in {file.parent}. Check the path.") from error
    except (OSError, ValueError, OverflowError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or repr(error)
        raise ReadError(f"cannot be opened ({cause}). Check the path and its permissions.") from error
    return kind, data, modified.isoformat()


def _parse(kind: Kind, data: bytes, password: str | None) -> Content:
    try:
        content: Content = import_module(f"{__name__}.{kind.reader}").parse(data, password)
    except ReadError:
        raise
    except Exception as error:  # parsers fail in ways of their own, and one file must not stop a sync
        raise ReadError(f"cannot be read as {kind.name} ({error!r}). Save or export it again.") from error
    if not content.text.strip():
        raise UnsupportedFileError("is empty: it holds no text. Add some, or leave the file out.")
    return content
