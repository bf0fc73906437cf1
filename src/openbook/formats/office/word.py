"""Reads DOCX, DOC, ODT, RTF and EPUB."""

from openbook.formats.content import Content
from openbook.formats.markup import first_heading
from openbook.formats.office.conversion import check_size, convert
from openbook.formats.office.opening import OfficeFile, open_file
from openbook.formats.office.properties import publication_date, stored_title
from openbook.formats.office.writer import Writer
from openbook.formats.options import ReadOptions


def parse(data: bytes, options: ReadOptions) -> Content:
    return content_of(open_file(data, options))


def content_of(file: OfficeFile) -> Content:
    check_size(file.package)
    document = convert(file)
    writer = Writer(document, file.options)
    text = "\n\n".join(filter(None, (writer.blocks(document.blocks), writer.notes())))
    return Content(text, stored_title(file) or first_heading(text), publication_date(file))
