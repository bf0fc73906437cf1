"""Reads a file into a Document whose text is Markdown.

A reader is a module here with `parse(data, options) -> Content`. It is imported when its first file is read.
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
import zlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from openbook.errors import EmptyFileError, ReadError, UnsupportedFileError
from openbook.formats import limits, unread
from openbook.formats.dispatch import parse_as
from openbook.formats.kinds import HEAD, IMAGE, KINDS, MAIL, PDF, Kind, extension_of, kind_of, named_kind
from openbook.formats.ocr.choice import engine_name
from openbook.formats.options import ReadOptions
from openbook.text.dates import date_in_name, stated_date
from openbook.types import Document, Metadata

__all__ = ["read", "version"]

_SURROGATE = re.compile("[\ud800-\udfff]")
_DEFAULTS = ReadOptions()
_ALL_READERS = f"any-{zlib.crc32(repr([(kind.reader, kind.revision) for kind in KINDS]).encode()):08x}"


def read(path: str | os.PathLike[str], password: str | None = None, options: ReadOptions | None = None) -> Document:
    """Read one file. Raises ReadError, or UnsupportedFileError when it holds nothing that Openbook reads."""
    options = options or _DEFAULTS
    if password is not None:
        options = replace(options, password=password)
    file = Path(path)
    name = _encodable(unicodedata.normalize("NFC", file.name))
    try:
        kind, data, modified = _load(file, options)
        content = parse_as(kind, data, options)
    except ReadError as error:
        told = next(kind for kind in (EmptyFileError, UnsupportedFileError, ReadError) if isinstance(error, kind))
        raise told(_encodable(f"{name} {error}")) from error.__cause__

    text = _encodable(content.text)
    file_type = extension_of(name) or kind.extensions.partition(" ")[0] or kind.reader.rpartition(".")[2]
    metadata: Metadata = {**content.metadata, "type": file_type, "modified": modified}
    if "date" not in metadata and (date := stated_date(text) or date_in_name(Path(name).stem)):
        metadata["date"] = date
    title = " ".join(_encodable(content.title).split()) or Path(name).stem
    return Document(name, text, title, metadata, pages=content.pages, warnings=[*map(_encodable, content.warnings)])


def version(path: str | os.PathLike[str], options: ReadOptions | None = None) -> str | None:
    """The version of what would read a file of this name, or None if it is not worth opening. It is not opened."""
    name = os.path.basename(path)  # noqa: PTH119 (a Path is several times slower)
    if unread.by_name(name, extension_of(name)):
        return None
    kind = named_kind(name)
    # An attachment, or a file whose name says nothing, may go to any reader.
    reader = _ALL_READERS if kind is None or kind is MAIL else f"{kind.reader}-{kind.revision}"
    if kind not in (None, MAIL, PDF, IMAGE):
        return reader
    options = options or _DEFAULTS
    engine = engine_name(options)
    return f"{reader}+{engine}-{options.ocr_language}" if engine else reader


def _encodable(text: str) -> str:
    """Lone surrogates come from invalid bytes in names and from broken fonts, and no store takes them."""
    return _SURROGATE.sub("\ufffd", text)


def _load(file: Path, options: ReadOptions) -> tuple[Kind, bytes, str]:
    """The file's kind, bytes and modified time. A file of no known kind is refused from its first bytes."""
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError("is a folder. Name a file in it, or sync the folder.")
        if not stat.S_ISREG(status.st_mode):
            raise UnsupportedFileError("is not a regular file. Save its content to a file first.")
        with file.open("rb") as stream:
            kind = kind_of(file.name, stream.read(HEAD))
            limits.check(status.st_size / limits.MEGABYTE, "max_file_mb", options)
            stream.seek(0)
            data = stream.read()
        modified = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(status.st_mtime))
    except FileNotFoundError as error:
        raise ReadError(f"does not exist in {file.parent}. Check the path.") from error
    except (OSError, ValueError, OverflowError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or repr(error)
        raise ReadError(f"cannot be opened ({cause}). Check the path and its permissions.") from error
    return kind, data, modified.isoformat()
