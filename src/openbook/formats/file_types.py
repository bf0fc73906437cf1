"""The types of file that have a parser, and how to tell them apart."""

import os
import re
from typing import NamedTuple

from openbook.core.decoding import looks_binary
from openbook.errors import EmptyFileError, UnsupportedFileError
from openbook.formats import languages, unread

HEAD_BYTES = 4096
"""How many of a file's first bytes tell its type."""


class FileType(NamedTuple):
    name: str
    parser: str
    """The module in this package that reads it."""
    revision: int
    """Raise it when the parser's output changes, and the next sync reads these files again."""
    extensions: str
    arguments: tuple[object, ...] = ()
    """What the parser is given after the bytes and the options."""

    @property
    def usual_extension(self) -> str:
        """What stands in for the extension of a file that has none."""
        return self.extensions.partition(" ")[0] or self.parser.rpartition(".")[2]


PDF = FileType("PDF", "pdf", 4, "pdf")
IMAGE = FileType("an image", "image", 2, "png jpg jpeg jfif tif tiff bmp gif webp jp2 avif pbm pgm ppm")
HTML = FileType("HTML", "html", 3, "html htm xhtml")
TEXT = FileType("plain text", "text", 3, "txt text log")
JSON = FileType("JSON", "data.json", 3, "json jsonl ndjson geojson jsonld")
XML = FileType("XML", "data.xml", 3, "xml rss atom")
NOTEBOOK = FileType("a notebook", "notebook", 3, "ipynb")
MAIL = FileType("mail", "mail", 3, "eml mht mhtml mbox mbx")
OUTLOOK = FileType("an Outlook message", "mail.outlook", 1, "msg oft")
ARCHIVE = FileType("an archive", "archives", 1, "zip")
TRANSCRIPT = FileType("a transcript", "transcript", 1, "vtt srt")
SLACK = FileType("a Slack export", "slack", 1, "")  # its files are named as JSON, so raise that revision too
SCRIPT = FileType("a script", "code", 2, "")
WORD = FileType("a text document", "office.word", 2, "docx docm doc odt rtf epub")
DELIMITED = FileType("a table", "office.delimited", 3, "csv tsv")
CONTAINER = FileType("an office file", "office.container", 2, "")

FILE_TYPES = (
    PDF,
    IMAGE,
    HTML,
    TEXT,
    JSON,
    XML,
    NOTEBOOK,
    MAIL,
    OUTLOOK,
    ARCHIVE,
    TRANSCRIPT,
    SLACK,
    SCRIPT,
    WORD,
    DELIMITED,
    CONTAINER,
    FileType("Markdown", "markdown", 4, "md markdown mdown mkd mdx rmd qmd"),
    FileType("reStructuredText", "rest", 3, "rst rest"),
    FileType("LaTeX", "latex", 1, "tex latex ltx"),
    FileType("AsciiDoc", "asciidoc", 1, "adoc asciidoc"),
    FileType("YAML", "data.yaml", 3, "yaml yml"),
    FileType("a presentation", "office.slides", 2, "pptx odp ppt"),
    FileType("a workbook", "office.workbook", 2, "xlsx xlsm xlsb xls ods"),
    *(FileType("source code", "code", 2, extensions, (name,)) for name, extensions in languages.EXTENSIONS.items()),
)
HOLDS_FILES = (MAIL, OUTLOOK, ARCHIVE)
"""What lies in these may go to any parser."""
_BY_EXTENSION = {extension: file_type for file_type in FILE_TYPES for extension in file_type.extensions.split()}


def _signatures(*patterns: tuple[FileType, bytes]) -> list[tuple[FileType, re.Pattern[bytes]]]:
    return [(file_type, re.compile(pattern, re.DOTALL)) for file_type, pattern in patterns]


# These outrank the extension, so each is long enough that no text starts so: "BM" alone would match "BMI".
_BINARY_SIGNATURES = _signatures(
    (CONTAINER, rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    (IMAGE, rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|BM....\0{4}..\0\0|\0{3}\x0cjP  "),
    (IMAGE, rb"II[*+]\0|MM\0[*+]"),
    (IMAGE, rb"GIF8[79]a.{0,7}[\0-\x08\x80-\xff]"),
)
_TEXT_SIGNATURES = _signatures(
    (PDF, rb"%PDF-\d"),
    (WORD, rb"\{\\rtf"),
    (TRANSCRIPT, rb"WEBVTT[^\n]{0,200}\n.*?\d -->"),
    (HTML, rb"(?i)(<\?xml[^>]*>\s*+)?(?><!--.*?-->\s*)*+<(!doctype\s+html|html)[\s>]"),
)
# These count only where the name says nothing.
_HINTS = _signatures(
    (MAIL, rb"(?i)(From .*?\n)?([\w-]+:[^\n]*\n([ \t][^\n]*\n)*+)*?(message-id|mime-version|received): "),
    (NOTEBOOK, rb'\{\s*"cells"\s*:\s*\[\s*\{.*"cell_type"'),
    (JSON, rb'(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    (XML, rb"<\?xml\s"),
    (SCRIPT, rb"#! ?/"),
)
_SLACK_MESSAGES = re.compile(rb'(?=.*"ts": ?"\d{10}\.\d{6}")(?=.*"type": ?"message")\[\s*\{', re.DOTALL)
# Many programs write text under these extensions, so that Word or Excel will open it.
_OFTEN_TEXT = {"doc": TEXT, "rtf": TEXT, "xls": DELIMITED, "msg": TEXT}
_LEAD_IN = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*")


def extension_of(name: str) -> str:
    """The extension in lower case, with no dot."""
    return os.path.splitext(name)[1][1:].lower()  # noqa: PTH122 (a Path is several times slower)


def type_by_name(name: str) -> FileType | None:
    """The type that a file's name stands for, if any."""
    return _BY_EXTENSION.get(languages.NAMES.get(name.lower()) or extension_of(name))


def detect_file_type(name: str, head: bytes) -> FileType:
    """The type of a file with this name and these first bytes. Raises UnsupportedFileError if none is read."""
    extension = extension_of(name)
    text_head = _LEAD_IN.sub(b"", head.replace(b"\0", b""), count=1)  # so that UTF-16 matches too
    if not head:
        raise EmptyFileError("is empty. Add some text, or leave the file out.")
    if reason := unread.by_content(head):
        raise UnsupportedFileError(reason)
    reason = unread.by_name(name, extension)
    by_signature = _match(_BINARY_SIGNATURES, head) or _match(_TEXT_SIGNATURES, text_head)
    if reason and by_signature is not PDF:
        raise UnsupportedFileError(reason)
    by_name = type_by_name(name)
    if by_signature is CONTAINER and by_name is ARCHIVE and head.startswith(b"PK"):
        return ARCHIVE
    is_template = by_signature is HTML and by_name and by_name.parser == "code"  # which starts as a page does
    if by_signature and not is_template:
        return by_signature
    if by_name is JSON and _SLACK_MESSAGES.match(text_head):
        return SLACK
    if by_name and by_name.parser.startswith(("office", "pdf", "image", "archives", "mail.outlook")):
        if extension not in _OFTEN_TEXT or looks_binary(head):
            return by_name
        return _match(_HINTS, text_head) or _OFTEN_TEXT[extension]
    if looks_binary(head):
        raise UnsupportedFileError("holds binary data of a kind that Openbook does not read. Export it as PDF or text.")
    return by_name or _match(_HINTS, text_head) or TEXT


def _match(signatures: list[tuple[FileType, re.Pattern[bytes]]], head: bytes) -> FileType | None:
    return next((file_type for file_type, signature in signatures if signature.match(head)), None)
