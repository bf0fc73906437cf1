"""Reads PDF."""

import threading

import pypdfium2

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats.content import Content

_LOCK = threading.Lock()


def parse(data: bytes, password: str | None) -> Content:
    content = Content("")
    with _LOCK:
        try:
            pdf = pypdfium2.PdfDocument(data, password=password)
        except pypdfium2.PdfiumError as error:
            cause = "needs a password. Give it." if error.err_code == 4 else "is damaged. Export it again."
            raise ReadError(cause) from error
        for page in pdf:
            content.pages.append(len(content.text))
            content.text += page.get_textpage().get_text_range().replace("\r", "").replace("\ufffe", "") + "\n\n"
        pdf.close()
    if not content.text.strip():
        raise UnsupportedFileError("has no text. Run OCR on it.")
    return content
