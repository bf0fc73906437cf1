"""Reads PPTX, ODP and PPT. Each slide is a page, and its speaker notes follow it as a quotation.

anydoc runs the slides together, so it is given a copy in which each starts with a numbered mark.
"""

import re
from itertools import accumulate, count

import anydoc

from openbook.formats import limits
from openbook.formats.content import Content
from openbook.formats.markup import opening_heading
from openbook.formats.office.conversion import check_size, convert, embedded_file_warnings
from openbook.formats.office.odf_styles import TextStyles
from openbook.formats.office.opening import OfficeFile, open_file
from openbook.formats.office.package import Package, relationship_id
from openbook.formats.office.properties import stored_title
from openbook.formats.office.writer import Writer
from openbook.formats.options import ReadOptions
from openbook.formats.raised import LEVEL, RAISE

_MARK = "openbook-start-of-slide-"
_SHAPE_TREE = re.compile(rb"<(?:\w+:)?spTree\b[^<>]*(?<!/)>")
_MARK_SHAPE = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    '<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><pPr><buNone/></pPr><r><t>{}</t></r></p>'
    "</txBody></sp>"
)
_RAISED_RUN = re.compile(rb'(<a:rPr\b[^<>]*baseline="[1-9](?:[^<]++|<(?!/?a:[rt]>|a:rPr))*+<a:t>)([^<]+)')
_RAISED = rf"\1{RAISE}\2{LEVEL}".encode()
_DRAW_PAGE = re.compile(rb"<(?:\w+:)?page(?=[\s/>])")
_MARK_PAGE = (
    '<page xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><frame><text-box>'
    '<p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{}</p>'
    "</text-box></frame></page>"
)


def parse(data: bytes, options: ReadOptions) -> Content:
    return content_of(open_file(data, options))


def content_of(file: OfficeFile) -> Content:
    if not file.package:
        return _without_pages(file)
    check_size(file.package)
    total, edited_parts = _mark_odp(file.package) if file.format == "odp" else _mark_pptx(file.package)
    document = convert(file, edited_parts)
    writer = Writer(document, file.options)
    found = _split(document.blocks)
    numbers = range(1, total + 1)
    slides = [writer.blocks(found.get(number, [])) for number in numbers]

    warnings = writer.warnings + embedded_file_warnings(file)
    if any("/comments/" in entry.filename for entry in file.package.entries):
        warnings.append("Reviewers' comments were left out.")
    if lost := [str(number) for number in numbers if number not in found]:
        warnings.append(f"These slides are damaged, and were not read: {', '.join(lost)}. Save the file again.")
    if blank := [str(number) for number in numbers if number in found and not slides[number - 1]]:
        warnings.append(f"These slides have no text, and pictures are not read: {', '.join(blank)}.")
    pages = [0, *accumulate(len(slide) + 2 if slide else 0 for slide in slides[:-1])]
    text = "\n\n".join(filter(None, (*slides, writer.notes())))
    pages = [min(start, len(text)) for start in pages]
    return Content(text, stored_title(file) or opening_heading(text), pages=pages, warnings=warnings)


def _without_pages(file: OfficeFile) -> Content:
    document = convert(file)
    writer = Writer(document, file.options)
    text = writer.blocks(document.blocks)
    warning = "Slide numbers are not known for PPT files. Save it as PPTX to have them cited."
    return Content(text, stored_title(file) or opening_heading(text), warnings=[warning, *writer.warnings])


def _mark_pptx(package: Package) -> tuple[int, dict[str, bytes]]:
    main = package.main_part
    links = package.links(main)
    # Sections list their slides too, but with no relationship.
    slides = [id for slide in package.find(main, "sldId") if (id := relationship_id(slide))]
    limits.check(len(slides), "max_pages", package.options)
    edited = {}
    for number, id in enumerate(slides, 1):
        if id in links and (part := links[id].part) in package and part not in edited:
            shape = _MARK_SHAPE.format(f"{_MARK}{number}").encode()
            edited[part] = _SHAPE_TREE.sub(rb"\g<0>" + shape, _RAISED_RUN.sub(_RAISED, package.read(part)), count=1)
    return len(slides), edited


def _mark_odp(package: Package) -> tuple[int, dict[str, bytes]]:
    content = package.read("content.xml")
    if b"text-position" in content:
        content = TextStyles.of(package, "content.xml").with_raised_marked(content)
    total = sum(1 for _ in _DRAW_PAGE.finditer(content))
    limits.check(total, "max_pages", package.options)
    numbers = count(1)
    marked = _DRAW_PAGE.sub(lambda page: _MARK_PAGE.format(f"{_MARK}{next(numbers)}").encode() + page[0], content)
    return total, {"content.xml": marked}


def _split(blocks: list[anydoc.Block]) -> dict[int, list[anydoc.Block]]:
    slides: dict[int, list[anydoc.Block]] = {}
    current: list[anydoc.Block] = []
    for block in blocks:
        text = "".join(inline.text or "" for inline in block.content or [])
        if mark := re.fullmatch(rf"{_MARK}(\d+)", text):
            current = slides.setdefault(int(mark[1]), [])
        else:
            current.append(block)
    return slides
