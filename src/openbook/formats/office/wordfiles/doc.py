"""Removes a DOC file's tracked deletions, which anydoc keeps, and finds what it drops: raised text, and other stories.

Offsets and structures are those of [MS-DOC], the Word binary file format.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import olefile

from openbook.errors import UnsupportedFileError
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.refusals import damaged
from openbook.formats.office.wordfiles.comments import Comment
from openbook.formats.office.wordfiles.prepared import Prepared, unread_field_warnings
from openbook.formats.raised import TO_SUPERSCRIPTS

_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "text boxes", "margin text boxes")
_FLAGS, _STORY_LENGTHS, _FORMATTING_PAGES, _PIECE_TABLE = 0x0A, 0x4C, 0xFA, 0x1A2
_WORD_97 = b"\xec\xa5"
_PAGE_BYTES = 512
_DELETED, _STRUCK_TWICE, _POSITION = 0x0800, 0x2A53, 0x2A48  # sprmCFRMarkDel, sprmCFDStrike and sprmCIss
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a property's top three bits; 0 if the operand gives its own length
_OPTIONAL_HYPHEN = "\x1f"  # it shows as nothing, and can stand in for a letter without moving any offset
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")


class _Piece(NamedTuple):
    """A stretch of the text, by its offsets in the stream."""

    start: int
    stop: int
    character_bytes: int


def prepare(file: OfficeFile) -> Prepared:
    copy = io.BytesIO(file.data)
    ole = olefile.OleFileIO(copy)
    stream = bytearray(ole.openstream("WordDocument").read())
    if not stream.startswith(_WORD_97):
        raise UnsupportedFileError("is from Word 95 or earlier, which Openbook does not read. Save it as DOCX.")
    try:
        table = ole.openstream("1Table" if stream[_FLAGS + 1] & 2 else "0Table").read()
        pieces = _pieces(stream, table)
        runs = list(_formatted_runs(stream, table))
        deletions = [run for run, properties in runs if _is_gone(properties)]
        raised = [run for run, properties in runs if properties.get(_POSITION) == 1]
        _rewrite(stream, deletions, pieces, lambda letter: _OPTIONAL_HYPHEN if letter >= " " else letter)
        is_all_raised = _rewrite(stream, raised, pieces, lambda letter: letter.translate(TO_SUPERSCRIPTS))
        if deletions or raised:
            ole.write_stream("WordDocument", bytes(stream))
        units = _units(stream, pieces)
        stories = _stories(stream, units)
    except (OSError, IndexError, struct.error) as error:
        raise damaged(error) from error
    warnings = unread_field_warnings(units.decode("utf-16-le", "replace"))
    if not is_all_raised:
        warnings.append("Raised digits, such as powers, were read as part of the text before them. Save it as DOCX.")
    return Prepared(
        replace(file, data=copy.getvalue()),
        text_boxes=stories["text boxes"],
        margins=stories["margins"] + stories["margin text boxes"],
        comments={str(number): Comment(text) for number, text in enumerate(stories["comments"])},
        warnings=warnings,
    )


def _pieces(stream: bytearray, table: bytes) -> list[_Piece]:
    position, length = struct.unpack_from("<II", stream, _PIECE_TABLE)
    if not length:
        return []
    while table[position] == 1:  # formatting that comes before the pieces
        position += 3 + struct.unpack_from("<H", table, position + 1)[0]
    count = (struct.unpack_from("<I", table, position + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, position + 5)
    pieces = []
    for number, (first, last) in enumerate(pairwise(bounds)):
        (stated,) = struct.unpack_from("<I", table, position + 5 + 4 * len(bounds) + 8 * number + 2)
        start, width = ((stated & 0x3FFFFFFF) // 2, 1) if stated & 0x40000000 else (stated, 2)
        pieces.append(_Piece(start, start + max(last - first, 0) * width, width))
    if sum(piece.stop - piece.start for piece in pieces) > 2 * len(stream):
        raise damaged("it claims more text than it has room for")
    return pieces


def _formatted_runs(stream: bytearray, table: bytes) -> Iterator[tuple[tuple[int, int], dict[int, int]]]:
    """The offsets of each run that has properties of its own, and the first byte of each property by its code."""
    position, length = struct.unpack_from("<II", stream, _FORMATTING_PAGES)
    count = max(length - 4, 0) // 8
    for number in set(struct.unpack_from(f"<{count}I", table, position + 4 * (count + 1)) if count else ()):
        start = (number & 0x3FFFFF) * _PAGE_BYTES
        page = stream[start : start + _PAGE_BYTES]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, half_offset in zip(pairwise(bounds), page[4 * len(bounds) :], strict=False):
            if offset := 2 * half_offset:
                yield run, dict(_properties(page[offset + 1 : offset + 1 + page[offset]]))


def _properties(properties: bytearray) -> Iterator[tuple[int, int]]:
    position = 0
    while position + 2 < len(properties):
        code, operand = struct.unpack_from("<HB", properties, position)
        yield code, operand
        position += 2 + (_OPERAND_BYTES[code >> 13] or 1 + operand)


def _is_gone(properties: dict[int, int]) -> bool:
    return any(properties.get(code) in (1, 0x81) for code in (_DELETED, _STRUCK_TWICE))


def _rewrite(stream: bytearray, runs: list[tuple[int, int]], pieces: list[_Piece], new: Callable[[str], str]) -> bool:
    """Changes the letters of these runs in place. Returns False if a piece of one byte a letter cannot hold one."""
    is_in_run = bytearray(len(stream))
    for start, stop in runs:
        is_in_run[start:stop] = b"\1" * len(is_in_run[start:stop])
    fits = True
    for start, stop, width in pieces if runs else ():
        for position in range(start, min(stop, len(stream) - width + 1), width):
            if is_in_run[position]:
                code = ord(new(chr(int.from_bytes(stream[position : position + width], "little"))))
                if code < 256**width:
                    stream[position : position + width] = code.to_bytes(width, "little")
                else:
                    fits = False
    return fits


def _units(stream: bytearray, pieces: list[_Piece]) -> bytes:
    """All the text, in UTF-16."""
    return b"".join(
        stream[start:stop] if width == 2 else stream[start:stop].decode("cp1252", "replace").encode("utf-16-le")
        for start, stop, width in pieces
    )


def _stories(stream: bytearray, units: bytes) -> dict[str, list[str]]:
    """The paragraphs of each story but the body. Stories follow one another, and are measured in UTF-16 units."""
    ends = accumulate(struct.unpack_from(f"<{len(_STORIES)}I", stream, _STORY_LENGTHS))
    stories = {}
    for name, (start, stop) in zip(_STORIES[1:], pairwise(ends), strict=True):
        text = _FIELD_CODE.sub("", units[2 * start : 2 * stop].decode("utf-16-le", "replace"))
        text = re.sub("[\0-\x06\x08\x0e-\x1f]", "", text.replace("\x1e", "-").replace("\x07", " "))
        stories[name] = [line for paragraph in text.split("\r") if (line := " ".join(paragraph.split()))]
    return stories
