"""Builds office files, where no writer library makes what a test needs."""

import io
import struct
import zipfile

import openpyxl

_ODF_NAMESPACES = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "style": "style"}
_SECTOR = 512
_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def edited(data, part, edit):
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped({**parts, part: edit(parts.get(part, b""))})


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def open_document(kind, body):
    """`kind` is text, spreadsheet or presentation."""
    names = " ".join(f'xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for p, n in _ODF_NAMESPACES.items())
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    content = f"<office:document-content {names}>{body}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def compound_file(streams):
    """An OLE file with up to three streams, shortest name first, each padded to 4,096 bytes."""

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", name, len(name), kind, 1, _FREE, right, child, start, size)

    chain, directory, body = [0xFFFFFFFD, _END], entry("Root Entry", 5, _FREE, 1, _END, 0), b""
    for number, (name, content) in enumerate(streams.items(), 1):
        directory += entry(name, 2, number + 1 if number < len(streams) else _FREE, _FREE, len(chain), 8 * _SECTOR)
        chain += [*range(len(chain) + 1, len(chain) + 8), _END]
        body += bytes(content).ljust(8 * _SECTOR, b"\0")
    fields = (0x3E, 3, 0xFFFE, 9, 6, 1, 1, 4096, _END, 0, _END, 0, 0)
    header = struct.pack("<8s16x5H10x2I4x6I", bytes.fromhex("d0cf11e0a1b11ae1"), *fields)
    table = struct.pack(f"<{len(chain)}I", *chain)
    return header.ljust(_SECTOR, b"\xff") + table.ljust(_SECTOR, b"\xff") + directory.ljust(_SECTOR, b"\0") + body


def word_97(body, deleted, header, text_box):
    """A DOC file in which the words `deleted` of the body are a tracked deletion."""
    text, text_at, page = (body + header + text_box).encode("utf-16-le"), 1024, 4
    stream = bytearray(4096)
    struct.pack_into("<HH6xH", stream, 0, 0xA5EC, 0xC1, 0x0200)
    struct.pack_into("<8I", stream, 0x4C, len(body), 0, len(header), 0, 0, 0, len(text_box), 0)
    stream[text_at : text_at + len(text)] = text
    start = text_at + 2 * body.index(deleted)
    bounds = (text_at, start, start + 2 * len(deleted), text_at + len(text))
    struct.pack_into("<4I3B", stream, page * _SECTOR, *bounds, 0, 100, 0)
    struct.pack_into("<BHBHB", stream, page * _SECTOR + 200, 6, 0x0835, 1, 0x0800, 1)  # bold, and deleted
    stream[(page + 1) * _SECTOR - 1] = 3
    pieces = struct.pack("<BI2IHIH", 2, 16, 0, len(text) // 2, 0, text_at, 0)
    struct.pack_into("<II", stream, 0x1A2, 0, len(pieces))
    struct.pack_into("<II", stream, 0xFA, len(pieces), 12)
    return compound_file({"1Table": pieces + struct.pack("<3I", bounds[0], bounds[-1], page), "WordDocument": stream})
