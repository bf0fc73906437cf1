"""Reads pictures of pages by OCR. Their words are laid out as a PDF's are, so columns and tables come through."""

from collections.abc import Callable, Iterable
from statistics import median, median_low

from PIL.Image import Image

from openbook.formats import heartbeat
from openbook.formats.ocr.choice import engine_name, remedy
from openbook.formats.ocr.words import Reading, read_picture
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.faults import Fault, Faults
from openbook.formats.pdf.layout import Page, Style, Word, body_style
from openbook.formats.pdf.spans import spans_of

_USUAL_SIZE = 11.0
_SURELY_LARGER = 1.3
_CELL_RULES = "|¦"


def read_scans(
    pages: list[Page], faults: Faults, pictures: Callable[[list[int]], Iterable[Image]], options: ReadOptions
) -> str:
    """Fills in the pages with no usable text, and brings `faults` up to date. Returns a remedy if there is no OCR."""
    numbers = [number for number, fault in faults.items() if fault in (Fault.SCANNED, Fault.GARBLED)]
    engine = engine_name(options)
    if not engine:
        return remedy(options)
    typed = [span for number, page in enumerate(pages, 1) if number not in faults for span in page.spans]
    size = body_style(typed).size if typed else _USUAL_SIZE
    for number, picture in zip(numbers, pictures(numbers), strict=True):
        reading = read_picture(picture, engine, options.ocr_language)
        heartbeat.beat()
        stamp = pages[number - 1].spans if faults[number] is Fault.SCANNED else []
        if not reading.words and not stamp:
            faults[number] = Fault.ILLEGIBLE
            continue
        del faults[number]
        # A few typed words over a photograph are the page's whole text, and more exact than OCR.
        if sum(len(word.text) for word in reading.words) > 1.2 * sum(len(span.text) for span in stamp):
            pages[number - 1] = _page(reading, size)
            if not reading.is_sure:
                faults[number] = Fault.UNSURE
    return ""


def _page(reading: Reading, body_size: float) -> Page:
    """Straightened, and scaled so that its usual type has the document's size: a picture has no scale of its own."""
    usual = median_low(found.size for found in reading.words for _ in found.text)
    slope = median(found.slope for found in reading.words for _ in found.text)
    scale = body_size / usual
    words = []
    for found in reading.words:
        if not (text := found.text.strip(_CELL_RULES)):
            continue
        # OCR measures type too roughly to tell small differences.
        size = round(found.size * scale / 2) * 2 if found.size > _SURELY_LARGER * usual else body_size
        left, right = ((x + slope * found.baseline) * scale for x in (found.left, found.right))
        baseline = (found.baseline - slope * (found.left + found.right) / 2) * scale
        # OCR boxes the ink, while a PDF's boxes take in the room beside each letter.
        room = 0.1 * size
        words.append(
            Word(text, left - room, right + room, baseline - 0.9 * size, baseline + 0.2 * size, Style(size), True)
        )
    return Page(spans_of(words), 0, reading.height * scale)
