"""Opens a PDF with PDFium and takes the text off its pages."""

import re
import threading
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.errors import ReadError
from openbook.formats.pdf.layout import Page
from openbook.formats.pdf.spans import spans_of
from openbook.formats.pdf.words import upright, words_by_direction

# PDFium is not thread-safe. Its objects are closed under the lock too, rather than left to the garbage collector.
_LOCK = threading.Lock()
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_STAMP_LENGTH = 100
_OUTLINED_TEXT_PATHS = 50


@dataclass
class Pdf:
    title: str
    attachments: int
    pages: list[Page] = field(default_factory=list)
    scanned: list[int] = field(default_factory=list)
    garbled: list[int] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)


def load(data: bytes, password: str | None) -> Pdf:
    with _LOCK, closing(_open(data, password)) as document:
        pdf = Pdf(_title(document), document.count_attachments())
        for index in range(len(document)):
            try:
                pdf.pages.append(_read_page(document, index, pdf))
            except pypdfium2.PdfiumError:
                pdf.pages.append(Page())
                pdf.damaged.append(index + 1)
    if pdf.damaged and not any(page.spans for page in pdf.pages):
        raise ReadError("is damaged: none of its text can be read. Download or export it again.")
    return pdf


def _open(data: bytes, password: str | None) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data, password=password)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pdfium.FPDF_ERR_SECURITY:
            raise ReadError("is locked by a certificate or DRM, not a password. Save an unlocked copy.") from error
        if error.err_code != pdfium.FPDF_ERR_PASSWORD:
            raise ReadError("is damaged, or is not a PDF. Download or export it again.") from error
        if not password:
            raise ReadError("needs a password. Give the password, or save an unlocked copy.") from error
    try:  # a file that only restricts printing opens with no password, and refuses any other
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise ReadError("does not open with that password. Check it, or save an unlocked copy.") from error


def _title(document: pypdfium2.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _read_page(document: pypdfium2.PdfDocument, index: int, pdf: Pdf) -> Page:
    if document.get_formtype() != pdfium.FORMTYPE_NONE:
        with closing(document[index]) as form:  # draws what was typed into the fields onto the page, in memory
            pdfium.FPDFPage_Flatten(form, pdfium.FLAT_NORMALDISPLAY)
    with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
        words = words_by_direction(text_page)
        texts = {turns: "".join(word.text for word in group) for turns, group in words.items()}
        text = "".join(texts.values())
        if 3 * len(_UNMAPPED.findall(text)) > len(text):
            pdf.garbled.append(index + 1)
        elif len(text) < _STAMP_LENGTH and _is_picture(page, has_text=bool(text)):
            pdf.scanned.append(index + 1)
        directions = sorted(words, key=lambda turns: -len(texts[turns]))
        if not directions:
            return Page()
        left, bottom, right, top = page.get_bbox()
        _, _, top, bottom = upright(left, bottom, right, top, directions[0])
    main, *turned = (spans_of(words[turns]) for turns in directions)
    return Page(main, top, bottom, turned)


def _is_picture(page: pypdfium2.PdfPage, *, has_text: bool) -> bool:
    """A scan may carry a few words, such as a stamp or a page number, and text may be drawn as outlines."""
    images = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    if not has_text:
        return bool(images) or len(list(page.get_objects([pdfium.FPDF_PAGEOBJ_PATH]))) > _OUTLINED_TEXT_PATHS
    bounds = (image.get_bounds() for image in images)
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(2 * area > page.get_width() * page.get_height())
