"""Hands bytes to the parser for their type. Files, and the files inside them, all come through here."""

from contextvars import ContextVar
from importlib import import_module

from openbook.connectors import Blob
from openbook.core.listing import SlackDayBlob
from openbook.errors import EmptyFileError, ReadError
from openbook.formats.content import Content
from openbook.formats.file_types import HEAD_BYTES, JSON, SLACK, FileType, detect_file_type
from openbook.formats.options import ReadOptions

DEEPEST_FILE = 10
"""How many files may lie one inside another. An archive can be made to hold itself."""
_SOFT_HYPHEN = "\u00ad"
_depth = ContextVar("depth", default=0)


def type_of(blob: Blob) -> FileType:
    """The type of a file, with what its export says about it. Raises UnsupportedFileError if none is read."""
    file_type = detect_file_type(blob.name, blob.data[:HEAD_BYTES])
    if isinstance(blob, SlackDayBlob) and blob.channel and file_type in (JSON, SLACK):
        return SLACK._replace(arguments=(blob.channel, blob.names))
    return file_type


def parse_inner(blob: Blob, options: ReadOptions) -> Content:
    """Read a file that lies inside another: an attachment, an inserted part, or a member of an archive."""
    if _depth.get() >= DEEPEST_FILE:
        raise ReadError(f"lies inside {DEEPEST_FILE} other files, which max_nesting cannot raise. Save it on its own.")
    outer = _depth.set(_depth.get() + 1)
    try:
        return parse_as(type_of(blob), blob.data, options)
    finally:
        _depth.reset(outer)


def parse_as(file_type: FileType, data: bytes, options: ReadOptions) -> Content:
    """Run the parser for this type. However it fails, the result is a ReadError."""
    try:
        content: Content = import_module(f"openbook.formats.{file_type.parser}").parse(
            data, options, *file_type.arguments
        )
    except ReadError:
        raise
    except RecursionError as error:
        raise ReadError(
            f"nests deeper than max_nesting ({options.max_nesting:,}), or than its parser can follow. Flatten it."
        ) from error
    except MemoryError as error:
        raise ReadError("needs more memory than there is. Split the file, or lower max_file_mb.") from error
    except Exception as error:  # parsers fail in ways of their own, and one file must not stop a sync
        raise ReadError(f"cannot be read as {file_type.name} ({error!r}). Save or export it again.") from error
    content.title = content.title.replace(_SOFT_HYPHEN, "")
    if not content.pages and file_type.parser != "code":  # the parsers that give pages leave none in
        content.text = content.text.replace(_SOFT_HYPHEN, "")
    if not content.text.strip():
        raise EmptyFileError("is empty: it holds no text. Add some, or leave the file out.")
    return content
