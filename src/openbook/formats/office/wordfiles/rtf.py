"""Removes an RTF file's tracked deletions, marks its raised text, and finds its headers, footers and comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from openbook.errors import ReadError
from openbook.formats import limits
from openbook.formats.office.conversion import convert
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.wordfiles.comments import Comment
from openbook.formats.office.wordfiles.prepared import Prepared, unread_field_warnings
from openbook.formats.office.writer import Writer
from openbook.formats.raised import LEVEL, RAISE

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.?|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTER_WORD = re.compile(rb"u|tab|line|bullet|e[mn](dash|space)|[lr](dbl)?quote")
_MARGIN_WORD = re.compile(rb"(header|footer)[lrf]?")
_TABLE_WORDS = (b"fonttbl", b"stylesheet")
_FORMAT_WORDS = (b"deleted", b"plain", b"super", b"sub", b"nosupersub")
_RAISED = rb"{\uc1\u%d?}%%s{\uc1\u%d?}" % (ord(RAISE) - 2**16, ord(LEVEL) - 2**16)
_MARK = re.compile(rb"[\r\n]*[-\d,]{1,8} ?[\r\n]*")


class _Format(NamedTuple):
    is_deleted: bool = False
    is_raised: bool = False


def prepare(file: OfficeFile) -> Prepared:
    kept: list[bytes] = []
    copies: dict[str, list[bytes]] = {"tables": [], "margins": [], "comments": []}
    formats = [_Format()]  # for each open group
    copy_to, copy_depth, copy_start = "", 0, 0
    for token, word, number in _tokens(file.data):
        if token == b"{":
            formats.append(formats[-1])
            limits.check(len(formats) - 1, "max_nesting", file.options)
        elif token == b"}":
            if copy_to and len(formats) == copy_depth:
                copies[copy_to].append(b"{" + b"".join(kept[copy_start:]) + b"}")
                copy_to = ""
            del formats[max(len(formats) - 1, 1) :]  # a stray brace closes nothing
        elif word in _FORMAT_WORDS:
            formats[-1] = _changed(formats[-1], word, is_on=number != b"0")
        elif word and not copy_to and (copy_to := _copied_to(word)):
            copy_depth = len(formats)
            copy_start = len(kept) + (copy_to != "tables")  # a header is copied as an ordinary group
        elif formats[-1].is_deleted and token != rb"\*" and (not word or _CHARACTER_WORD.fullmatch(word)):
            token = b"{}"  # an empty group, which still ends the control word before it
        elif formats[-1].is_raised and _MARK.fullmatch(token):
            token = _RAISED % token
        kept.append(token)
    prepared = Prepared(replace(file, data=b"".join(kept)))
    margins, comments = (
        _lines(file, b"".join(copies["tables"]) + rb"\par ".join(copies[kind])) if copies[kind] else []
        for kind in ("margins", "comments")
    )
    prepared.margins = margins
    prepared.comments = {str(number): Comment(text) for number, text in enumerate(comments)}
    prepared.warnings = unread_field_warnings(file.data.replace(b"\\\\", b"\\").decode("latin-1"))
    return prepared


def _changed(old: _Format, word: bytes, *, is_on: bool) -> _Format:
    if word == b"plain":
        return _Format()
    if word == b"deleted":
        return old._replace(is_deleted=is_on)
    return old._replace(is_raised=is_on and word == b"super")


def _copied_to(word: bytes) -> str:
    if word in _TABLE_WORDS:
        return "tables"
    if word == b"annotation":
        return "comments"
    return "margins" if _MARGIN_WORD.fullmatch(word) else ""


def _tokens(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Each token, and its word and number if it is a control word. Raw binary data is left out."""
    position = 0
    while token := _TOKEN.match(data, position):
        position = token.end()
        if token[1] == b"bin":
            position += max(int(token[2] or 0), 0)
        else:
            yield token[0], token[1] or b"", token[2] or b""


def _lines(file: OfficeFile, body: bytes) -> list[str]:
    code_page = re.search(rb"\\ansicpg\d+", file.data[:1000])
    with suppress(ReadError):
        document = convert(replace(file, data=rb"{\rtf1\ansi%s%s\par}" % (code_page[0] if code_page else b"", body)))
        return [Writer(document, file.options).one_line([block]) for block in document.blocks]
    return []
