"""Reads a ZIP or OLE file as what it holds, whatever its extension says."""

from openbook.formats.content import Content
from openbook.formats.office import slides, word, workbook
from openbook.formats.office.opening import is_outlook_message, open_file
from openbook.formats.options import ReadOptions


def parse(data: bytes, options: ReadOptions) -> Content:
    if is_outlook_message(data):
        from openbook.formats.mail import outlook  # few files need it

        return outlook.parse(data, options)
    file = open_file(data, options)
    if file.format in ("xlsx", "ods"):
        return workbook.content_of(file)
    if file.format in ("pptx", "odp", "ppt"):
        return slides.content_of(file)
    return word.content_of(file)
