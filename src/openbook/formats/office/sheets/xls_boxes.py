"""Finds the text boxes of an XLS sheet, which xlrd passes over. Records and offsets are those of [MS-XLS]."""

import io
import struct
from collections.abc import Iterator

import olefile

_SHEET, _END, _OBJECT, _TEXT_OBJECT, _CONTINUE, _START = 0x85, 0x0A, 0x5D, 0x1B6, 0x3C, 0x809
_WORKSHEET, _NOTE = 0, b"\x19\0"


def text_boxes(data: bytes) -> list[list[str]]:
    """The texts on each worksheet. Files from before Excel 97 give none."""
    ole = olefile.OleFileIO(io.BytesIO(data))
    if not ole.exists("Workbook"):
        return []
    stream = ole.openstream("Workbook").read()
    if struct.pack("<HH", _TEXT_OBJECT, 18) not in stream:
        return []
    sheets = (body for kind, body in _records(stream, 0) if kind == _SHEET and body[5] == _WORKSHEET)
    return [list(_texts(stream, int.from_bytes(sheet[:4], "little"))) for sheet in sheets]


def _texts(stream: bytes, start: int) -> Iterator[str]:
    is_note, missing = False, 0
    pieces: list[str] = []
    for kind, body in _records(stream, start):
        if kind == _OBJECT:
            is_note = body[4:6] == _NOTE  # xlrd reads those
        elif kind == _TEXT_OBJECT:
            missing, pieces = 0 if is_note else int.from_bytes(body[10:12], "little"), []
        elif kind == _CONTINUE and missing > 0 and body:
            is_wide = body[0] & 1
            pieces.append(body[1:].decode("utf-16-le" if is_wide else "latin-1", "replace"))
            missing -= (len(body) - 1) >> is_wide
            if missing <= 0:
                yield " ".join("".join(pieces).split())


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """The records of the substream that starts here, with those of the charts in it."""
    depth = 0
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        yield kind, stream[position + 4 : position + 4 + length]
        position += 4 + length
        depth += (kind == _START) - (kind == _END)
        if depth <= 0:
            return
