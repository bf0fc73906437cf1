"""Finds what anydoc does not give of a DOCX file: headers, footers, title, comments and inserted files."""

import re
from contextlib import suppress
from itertools import islice

from openbook.connectors import Blob
from openbook.errors import ReadError
from openbook.formats.dispatch import parse_inner
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.package import Link, Package, attributes, local, run_text
from openbook.formats.office.wordfiles.comments import Comment
from openbook.formats.office.wordfiles.docx_runs import POSITIONS, rewritten
from openbook.formats.office.wordfiles.prepared import INSERT_MARK, Prepared

_OPENING_PARAGRAPHS = 30
_INSERTED_FILE = re.compile(rb'<w:altChunk\b[^<>]*?:id="([^"]*)"[^<>]*?(?:/>|>.{0,500}?</w:altChunk>)', re.DOTALL)


def prepare(file: OfficeFile) -> Prepared:
    prepared = Prepared(file)
    package = file.zip
    main, links = package.main_part, package.links(package.main_part)
    positions: dict[bytes, str] = {}
    for relation, part in links.values():
        try:
            if relation in ("header", "footer"):
                prepared.margins += map(run_text, package.find(part, "p"))
            elif relation == "styles":
                positions = _style_positions(package, part)
            elif relation == "comments":
                for comment in package.find(part, "comment"):
                    fields = attributes(comment)
                    prepared.comments[fields.get("id", "")] = Comment(run_text(comment), fields.get("author", ""))
        except ReadError:
            prepared.warnings.append(f"The part {part} is damaged, and was not read. Save the file again.")
    notes = [link.part for link in links.values() if link.relation in ("footnotes", "endnotes")]
    for part in (main, *notes):
        if part in package:
            prepared.edited_parts[part] = rewritten(package.read(part), positions)
    if main in package:
        _read_inserts(prepared, links)
    with suppress(ReadError):  # anydoc can recover from broken XML, and will say so if it cannot
        prepared.title = _styled_title(package)
    return prepared


def _style_positions(package: Package, part: str) -> dict[bytes, str]:
    """The styles that raise or lower their text, by id."""
    positions = {}
    if part in package and b"vertAlign" in package.read(part):
        for style in package.find(part, "style"):
            for setting in (node for node in style.iter() if local(node.tag) == "vertAlign"):
                if mark := POSITIONS.get(attributes(setting).get("val", "")):
                    positions[attributes(style).get("styleId", "").encode()] = mark
    return positions


def _read_inserts(prepared: Prepared, links: dict[str, Link]) -> None:
    """Reads the HTML, RTF or Word files that a report generator inserts whole, and marks their places."""
    package = prepared.file.zip
    done: set[str] = set()

    def marked(reference: re.Match[bytes]) -> bytes:
        link = links.get(reference[1].decode(errors="replace"))
        if link is None or link.part in done:
            return b""
        done.add(link.part)
        try:
            content = parse_inner(Blob(link.part, package.read(link.part)), package.options)
        except ReadError as error:
            prepared.warnings.append(f"An inserted part was not read: {link.part} {error.reason}")
            return b""
        prepared.inserts.append(content.text.strip("\n"))
        prepared.warnings += content.warnings
        return f"<w:p><w:r><w:t>{INSERT_MARK}{len(prepared.inserts) - 1}</w:t></w:r></w:p>".encode()

    prepared.edited_parts[package.main_part] = _INSERTED_FILE.sub(marked, prepared.edited_parts[package.main_part])


def _styled_title(package: Package) -> str:
    for paragraph in islice(package.find(package.main_part, "p"), _OPENING_PARAGRAPHS):
        styles = (attributes(node).get("val") for child in paragraph for node in child if local(node.tag) == "pStyle")
        if "Title" in styles and (title := run_text(paragraph)):
            return title
    return ""
