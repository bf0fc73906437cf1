"""The kinds of file that have a reader, and how to tell them apart."""

import os
import re
from typing import NamedTuple

from openbook.errors import EmptyFileError, UnsupportedFileError
from openbook.formats import languages, unread
from openbook.formats.encoding import looks_binary

HEAD = 4096
"""How many of a file's first bytes tell its kind."""


class Kind(NamedTuple):
    name: str
    reader: str
    """The module in this package that reads it."""
    revision: int
    """Raise it when the reader's output changes, and the next sync reads these files again."""
    extensions: str
    arguments: tuple[str, ...] = ()
    """What the reader is given after the bytes and the options."""


PDF = Kind("PDF", "pdf", 2, "pdf")
IMAGE = Kind("an image", "image", 1, "png jpg jpeg jfif tif tiff bmp gif webp jp2 avif pbm pgm ppm")
HTML = Kind("HTML", "html", 1, "html htm xhtml")
TEXT = Kind("plain text", "text", 1, "txt text log")
JSON = Kind("JSON", "data.json", 1, "json jsonl ndjson geojson jsonld")
XML = Kind("XML", "data.xml", 1, "xml rss atom")
NOTEBOOK = Kind("a notebook", "notebook", 1, "ipynb")
MAIL = Kind("mail", "mail", 1, "eml mht mhtml")
SCRIPT = Kind("a script", "code", 1, "")
WORD = Kind("a text document", "office.word", 1, "docx docm doc odt rtf epub")
DELIMITED = Kind("a table", "office.delimited", 1, "csv tsv")
CONTAINER = Kind("an office file", "office.container", 1, "")

KINDS = (
    *(PDF, IMAGE, HTML, TEXT, JSON, XML, NOTEBOOK, MAIL, SCRIPT, WORD, DELIMITED, CONTAINER),
    Kind("Markdown", "markdown", 1, "md markdown mdown mkd mdx rmd qmd"),
    Kind("reStructuredText", "rest", 1, "rst rest"),
    Kind("YAML", "data.yaml", 1, "yaml yml"),
    Kind("a presentation", "office.slides", 1, "pptx odp ppt"),
    Kind("a workbook", "office.workbook", 1, "xlsx xlsm xlsb xls ods"),
    *(Kind("source code", "code", 1, extensions, (name,)) for name, extensions in languages.EXTENSIONS.items()),
)
_BY_EXTENSION = {extension: kind for kind in KINDS for extension in kind.extensions.split()}


def _starts(*patterns: tuple[Kind, bytes]) -> list[tuple[Kind, re.Pattern[bytes]]]:
    return [(kind, re.compile(pattern, re.DOTALL)) for kind, pattern in patterns]


# These outrank the extension.
_BINARY_SIGNATURES = _starts(
    (CONTAINER, rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    (IMAGE, rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|BM....\0{4}..\0\0|\0{3}\x0cjP  "),
    (IMAGE, rb"II[*+]\0|MM\0[*+]"),
    (IMAGE, rb"GIF8[79]a.{0,7}[\0-\x08\x80-\xff]"),
)
_TEXT_SIGNATURES = _starts(
    (PDF, rb"%PDF-\d"),
    (WORD, rb"\{\\rtf"),
    (HTML, rb"(?i)(<\?xml[^>]*>\s*+)?(?><!--.*?-->\s*)*+<(!doctype\s+html|html)[\s>]"),
)
# These count only where the name says nothing.
_HINTS = _starts(
    (MAIL, rb"(?i)(From .*?\n)?([\w-]+:[^\n]*\n([ \t][^\n]*\n)*+)*?(message-id|mime-version|received): "),
    (NOTEBOOK, rb'\{\s*"cells"\s*:\s*\[\s*\{.*"cell_type"'),
    (JSON, rb'(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    (XML, rb"<\?xml\s"),
    (SCRIPT, rb"#! ?/"),
)
# Many programs write text under these extensions, so that Word or Excel will open it.
_OFTEN_TEXT = {"doc": TEXT, "rtf": TEXT, "xls": DELIMITED}
_LEAD_IN = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*")


def extension_of(name: str) -> str:
    return os.path.splitext(name)[1][1:].lower()  # noqa: PTH122 (a Path is several times slower)


def named_kind(name: str) -> Kind | None:
    return _BY_EXTENSION.get(languages.NAMES.get(name.lower()) or extension_of(name))


def kind_of(name: str, head: bytes) -> Kind:
    """The kind of a file with this name and these first bytes."""
    extension = extension_of(name)
    narrow = _LEAD_IN.sub(b"", head.replace(b"\0", b""), count=1)  # so that UTF-16 matches too
    if not head:
        raise EmptyFileError("is empty. Add some text, or leave the file out.")
    if reason := unread.by_content(head):
        raise UnsupportedFileError(reason)
    reason = unread.by_name(name, extension)
    signed = _match(_BINARY_SIGNATURES, head) or _match(_TEXT_SIGNATURES, narrow)
    if reason and signed is not PDF:
        raise UnsupportedFileError(reason)
    named = named_kind(name)
    if signed and not (signed is HTML and named and named.reader == "code"):  # a template starts as a page does
        return signed
    if named and named.reader.startswith(("office", "pdf", "image")):
        if extension not in _OFTEN_TEXT or looks_binary(head):
            return named
        return _match(_HINTS, narrow) or _OFTEN_TEXT[extension]
    if looks_binary(head):
        raise UnsupportedFileError("holds binary data of a kind that Openbook does not read. Export it as PDF or text.")
    return named or _match(_HINTS, narrow) or TEXT


def _match(starts: list[tuple[Kind, re.Pattern[bytes]]], head: bytes) -> Kind | None:
    return next((kind for kind, start in starts if start.match(head)), None)
