"""Reads DOCX, DOC, ODT, RTF and EPUB."""

import re
from collections.abc import Callable

from openbook.formats.content import Content
from openbook.formats.markup import escaped, first_heading
from openbook.formats.office.conversion import check_size, convert, embedded_file_warnings
from openbook.formats.office.opening import OfficeFile, open_file
from openbook.formats.office.properties import publication_date, stored_title
from openbook.formats.office.wordfiles import doc, docx, odt, rtf
from openbook.formats.office.wordfiles.comments import with_comments
from openbook.formats.office.wordfiles.prepared import INSERT_MARK, Prepared
from openbook.formats.office.writer import Writer
from openbook.formats.options import ReadOptions
from openbook.text.dates import stated_date

_PREPARERS: dict[str, Callable[[OfficeFile], Prepared]] = {
    "docx": docx.prepare,
    "doc": doc.prepare,
    "odt": odt.prepare,
    "rtf": rtf.prepare,
}
_INSERT = re.compile(rf"{INSERT_MARK}(\d+)")
_PAGE_NUMBER = re.compile(r"\W*+(page\W*+)?\d*+(\W*+(of)?\W*+\d*+)?\W*+", re.IGNORECASE)


def parse(data: bytes, options: ReadOptions) -> Content:
    return content_of(open_file(data, options))


def content_of(file: OfficeFile) -> Content:
    check_size(file.package)
    prepared = _PREPARERS.get(file.format, Prepared)(file)
    document = convert(prepared.file, prepared.edited_parts)
    writer = Writer(document, file.options)
    body = _INSERT.sub(lambda mark: "".join(prepared.inserts[int(mark[1]) :][:1]), writer.blocks(document.blocks))
    # Headers and footers come once, at the end: they often hold a document's number, owner or date.
    margins = [line for line in dict.fromkeys(prepared.margins) if not _PAGE_NUMBER.fullmatch(line)]
    parts = (body, *map(escaped, prepared.text_boxes), writer.notes(), *map(escaped, margins))
    text = with_comments("\n\n".join(filter(None, parts)), prepared.comments)
    body = with_comments(body, {})

    warnings = prepared.warnings + writer.warnings + embedded_file_warnings(file)
    date = publication_date(file) or stated_date(body) or stated_date("\n".join(margins))
    title = prepared.title or stored_title(file) or first_heading(body)
    return Content(text, title, {"date": date} if date else {}, warnings=warnings)
