"""Draws one page of a PDF or a scan, with a quote highlighted. It runs in a reading process."""

import io
from collections.abc import Sequence

from PIL import Image, ImageChops, ImageDraw

from openbook.connectors import Blob
from openbook.core.pages import PagePicture, PageRequest
from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import image, limits
from openbook.formats.drawing.locating import Box, Glyphs, boxes_of
from openbook.formats.drawing.pdf import draw_pdf_page
from openbook.formats.file_types import HEAD_BYTES, IMAGE, PDF, detect_file_type
from openbook.formats.ocr.choice import engine_name
from openbook.formats.ocr.words import read_picture
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.document import pictures

_LONGEST_SIDE = 1800
_MARKER_COLOUR = (255, 226, 102)
_MARKER_MARGIN = 2


def draw_page(blob: Blob, request: PageRequest, options: ReadOptions) -> PagePicture:
    """The page as a PNG. A file of another kind is an UnsupportedFileError, and any other failure a ReadError."""
    file_type = detect_file_type(blob.name, blob.data[:HEAD_BYTES])
    if file_type not in (PDF, IMAGE):
        raise UnsupportedFileError("is no PDF or picture, so it has no pages to draw.")
    limits.check(len(blob.data) / limits.MEGABYTE, "max_file_mb", options)
    try:
        picture, boxes = (_pdf_page if file_type is PDF else _image_page)(blob.data, request, options)
    except ReadError:
        raise
    except Exception as error:  # as with parsers, the libraries fail in ways of their own
        raise ReadError(f"has a page that cannot be drawn ({type(error).__name__}). Download the file.") from error
    png = io.BytesIO()
    _highlighted(picture, boxes).save(png, "PNG", compress_level=3)
    return PagePicture(png.getvalue(), min(box.top for box in boxes) / picture.height if boxes else None)


def _pdf_page(data: bytes, request: PageRequest, options: ReadOptions) -> tuple[Image.Image, list[Box]]:
    picture, glyphs = draw_pdf_page(data, request.number, _LONGEST_SIDE, options)
    boxes = boxes_of(glyphs, request.quotes)
    if boxes or not request.quotes:
        return picture, boxes
    [scan] = pictures(data, [request.number], options)
    return _found_by_ocr(picture, scan, request, options)


def _image_page(data: bytes, request: PageRequest, options: ReadOptions) -> tuple[Image.Image, list[Box]]:
    scan, picture = image.page_pictures(data, request.number, options)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return _found_by_ocr(picture, scan, request, options) if request.quotes else (picture, [])


def _found_by_ocr(
    picture: Image.Image, scan: Image.Image, request: PageRequest, options: ReadOptions
) -> tuple[Image.Image, list[Box]]:
    """Find the quote in the grey `scan` of a picture, and turn the picture as OCR had to turn that."""
    if not (engine := engine_name(options)):
        return picture, []
    result = read_picture(scan, engine, options.ocr_language)
    picture = picture.convert("RGB").rotate(result.degrees, expand=True)
    picture = picture.rotate(result.skew, Image.Resampling.BICUBIC, fillcolor="white")
    scale = picture.height / result.height
    glyphs = []
    for word in result.words:
        edges = word.left, word.baseline - 0.85 * word.size, word.right, word.baseline + 0.25 * word.size
        glyphs.append(Glyphs(word.text, Box(*(edge * scale for edge in edges))))
    return picture, boxes_of(glyphs, request.quotes)


def _highlighted(picture: Image.Image, boxes: Sequence[Box]) -> Image.Image:
    """The picture as under a marker pen, which leaves the ink dark."""
    marks = Image.new("RGB", picture.size, "white")
    pen = ImageDraw.Draw(marks)
    for left, top, right, bottom in boxes:
        pen.rectangle((left - _MARKER_MARGIN, top, right + _MARKER_MARGIN, bottom), _MARKER_COLOUR)
    return ImageChops.multiply(picture.convert("RGB"), marks)
