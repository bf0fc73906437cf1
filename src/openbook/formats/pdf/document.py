"""Opens a PDF with PDFium and takes the text off its pages."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.errors import ReadError
from openbook.formats import heartbeat, limits
from openbook.formats.markup import escaped
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.annotations import Annotations, annotations_of
from openbook.formats.pdf.boxes import drawn_boxes
from openbook.formats.pdf.layout import Page, Word
from openbook.formats.pdf.problems import PageProblem, PageProblems
from openbook.formats.pdf.rules import drawing_of, rules_of
from openbook.formats.pdf.strikes import without_struck
from openbook.formats.pdf.text_runs import text_runs
from openbook.formats.pdf.watermarks import slanted_labels, without_level_watermark
from openbook.formats.pdf.words import SLANTED, Glyphs, upright, words_by_direction

if TYPE_CHECKING:
    from PIL.Image import Image

# PDFium is not thread-safe. Its objects are closed under the lock too, rather than left to the garbage collector.
PDFIUM_LOCK = threading.RLock()
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_STAMP_LENGTH = 100
_OUTLINED_TEXT_PATHS = 50
_OCR_SCALE = 300 / 72
_MOST_PIXELS = 16_000_000  # some scanners make a page as many points wide as its picture has pixels


@dataclass
class Pdf:
    title: str
    attachments: int
    pages: list[Page] = field(default_factory=list)
    problems: PageProblems = field(default_factory=dict)
    has_struck_text: bool = False
    is_xfa_form: bool = False
    """Whether its pages only stand in for a form that Adobe's programs draw."""


def load(data: bytes, options: ReadOptions) -> Pdf:
    """The text runs of every page, and the pages that have a problem."""
    with PDFIUM_LOCK, closing(open_pdf(data, options.password)) as document:
        limits.check(len(document), "max_pages", options)
        pdf = Pdf(_title(document), document.count_attachments())
        pdf.is_xfa_form = document.get_formtype() == pdfium.FORMTYPE_XFA_FULL
        if document.get_formtype() != pdfium.FORMTYPE_NONE:
            _start_forms(document)
        for index in range(len(document)):
            try:
                page, problem = _read_page(pdf, document, index)
            except pypdfium2.PdfiumError:
                page, problem = Page(), PageProblem.DAMAGED
            pdf.pages.append(page)
            if problem:
                pdf.problems[index + 1] = problem
            heartbeat.beat()
    if set(pdf.problems.values()) == {PageProblem.DAMAGED} and not any(page.runs for page in pdf.pages):
        raise ReadError("is damaged: none of its text can be read. Download or export it again.")
    return pdf


def pictures(data: bytes, numbers: list[int], options: ReadOptions) -> Iterator[Image]:
    """These pages as grey pictures. The lock is free between them, while OCR runs."""
    with PDFIUM_LOCK:
        document = open_pdf(data, options.password)
    try:
        for number in numbers:
            with PDFIUM_LOCK, closing(document[number - 1]) as page:
                picture = _picture(page, options)
            yield picture
    finally:
        with PDFIUM_LOCK:
            document.close()


def _picture(page: pypdfium2.PdfPage, options: ReadOptions) -> Image:
    for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
        limits.check(math.prod(image.get_px_size()), "max_pixels", options)
    width, height = (max(side, 1) for side in page.get_size())
    scale = min(_OCR_SCALE, math.sqrt(_MOST_PIXELS / (width * height)))
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        picture: Image = bitmap.to_pil().copy()
    return picture


def open_pdf(data: bytes, password: str | None) -> pypdfium2.PdfDocument:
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


def _start_forms(document: pypdfium2.PdfDocument) -> None:
    """Lets fields be asked for their type and value. This build of PDFium runs no script."""
    with suppress(pypdfium2.PdfiumError):
        document.init_forms()


def _title(document: pypdfium2.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _read_page(pdf: Pdf, document: pypdfium2.PdfDocument, index: int) -> tuple[Page, PageProblem | None]:
    with ExitStack() as stack:
        source = stack.enter_context(closing(document[index]))
        annotations = annotations_of(source, document.formenv)
        if annotations.must_be_drawn:  # onto the page, in memory. It shows once the page is loaded again
            pdfium.FPDFPage_Flatten(source, pdfium.FLAT_NORMALDISPLAY)
            source.close()
            source = stack.enter_context(closing(document[index]))
        glyphs = Glyphs(stack.enter_context(closing(source.get_textpage())))
        words = words_by_direction(glyphs)
        labels = slanted_labels(words.pop(SLANTED, []), glyphs.is_pale)
        texts = {turns: "".join(word.text for word in group) for turns, group in words.items()}
        text = "".join(texts.values())
        page = Page(notes=annotations.lone_values() + annotations.written_notes([], 0))
        if directions := sorted(words, key=lambda turns: -len(texts[turns])):
            turns, *others = directions
            page, has_struck_text = _laid_out(source, glyphs, words[turns], turns, annotations)
            page.turned = [text_runs(words[other]) for other in others]
            pdf.has_struck_text |= has_struck_text
        page.notes += [escaped(labels)] if labels else []
        if 3 * len(_UNMAPPED.findall(text)) > len(text):
            return page, PageProblem.GARBLED
        is_stamp = len(text) < _STAMP_LENGTH or _is_only_in_margins(page)
        return page, PageProblem.SCANNED if is_stamp and _is_picture(source, has_text=bool(text)) else None


def _laid_out(
    source: pypdfium2.PdfPage, glyphs: Glyphs, words: list[Word], turns: int, annotations: Annotations
) -> tuple[Page, bool]:
    """The page as its main direction's words make it, and whether any of them were struck out."""
    left, bottom, right, top = source.get_bbox()
    _, _, top, bottom = upright(left, bottom, right, top, turns)
    drawing = drawing_of(source)
    rules = rules_of([*drawing.lines, *annotations.strikes], turns)
    words = without_level_watermark(words, glyphs.is_pale)
    standing = without_struck(words, rules.across, lambda word: glyphs.letters(word, turns))
    words = words if standing is None else standing
    if not annotations.fields:  # or else the shapes are their frames
        annotations.fields, words = drawn_boxes(drawing.shapes, words, turns)
    runs = text_runs(annotations.with_fields(words, turns), rules)
    return Page(runs, top, bottom, rules=rules, notes=annotations.written_notes(words, turns)), standing is not None


def _is_only_in_margins(page: Page) -> bool:
    """Whether all the text is at the top or the foot, where courts and signing services type a line on a scan."""
    margin = (page.bottom - page.top) / 10
    return all(run.bottom < page.top + margin or run.top > page.bottom - margin for run in page.runs)


def _is_picture(page: pypdfium2.PdfPage, *, has_text: bool) -> bool:
    """Whether a page is a scan, perhaps with a stamp or a page number, or has its text drawn as outlines."""
    images = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    if not has_text:
        return bool(images) or len(list(page.get_objects([pdfium.FPDF_PAGEOBJ_PATH]))) > _OUTLINED_TEXT_PATHS
    bounds = (image.get_bounds() for image in images)
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(2 * area > page.get_width() * page.get_height())
