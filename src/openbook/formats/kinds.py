"""The kinds of file that have a reader, and how to tell them apart."""

import re
from typing import NamedTuple

from openbook.errors import UnsupportedFileError


class Kind(NamedTuple):
    name: str
    reader: str
    """The module in this package that reads it."""
    revision: int
    """Raise it when the reader's output changes, and the next sync reads these files again."""
    extensions: tuple[str, ...]
    signature: re.Pattern[bytes] | None = None
    """How such a file starts. It outranks the extension."""


_HTML_START = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*+(<\?xml[^>]*>\s*+)?(?><!--.*?-->\s*)*+<(!doctype\s+html|html)[\s>]",
    re.IGNORECASE | re.DOTALL,
)

KINDS = (
    Kind("PDF", "pdf", 1, ("pdf",), re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-\d")),
    Kind("HTML", "html", 1, ("html", "htm", "xhtml"), _HTML_START),
    Kind("Markdown", "markdown", 1, ("md", "markdown", "mdown", "mkd", "mdx")),
    Kind("plain text", "text", 1, ("txt", "text")),
)
BY_EXTENSION = {extension: kind for kind in KINDS for extension in kind.extensions}

# These open Office files, archives and images, and RTF, which would otherwise pass for plain text.
_UNREAD_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")


def kind_of(extension: str, head: bytes) -> Kind:
    """The kind of a file with this lower-case extension and these first bytes."""
    if not head:
        raise UnsupportedFileError("is empty. Add some text, or leave the file out.")
    remedy = f"Convert it to one of: {', '.join(kind.name for kind in KINDS)}."
    if head.startswith(_UNREAD_SIGNATURES):
        raise UnsupportedFileError(f"is in a binary or word-processor format that Openbook does not read. {remedy}")
    narrow = head.replace(b"\0", b"")  # so that UTF-16 matches too
    for kind in KINDS:
        if kind.signature and kind.signature.match(narrow):
            return kind
    if extension not in BY_EXTENSION:
        raise UnsupportedFileError(f"is not a kind of file that Openbook reads. {remedy}")
    return BY_EXTENSION[extension]
