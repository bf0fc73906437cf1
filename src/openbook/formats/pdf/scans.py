"""Reads pictures of pages by OCR. Their words are laid out as a PDF's are, so columns and tables come through."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median, median_low

from PIL.Image import Image

from openbook.core.records import OCR_COMES_LATER
from openbook.formats import heartbeat
from openbook.formats.ocr.choice import engine_name, remedy
from openbook.formats.ocr.words import OcrResult, read_picture
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.layout import Page, Style, Word, body_style
from openbook.formats.pdf.problems import PageProblem, PageProblems
from openbook.formats.pdf.text_runs import text_runs

_USUAL_SIZE = 11.0
_SURELY_LARGER = 1.3
_CELL_RULES = "|¦"


def read_scans(
    pages: list[Page], problems: PageProblems, pictures: Callable[[list[int]], Iterable[Image]], options: ReadOptions
) -> str:
    """Fills in the pages with no usable text, and brings `problems` up to date. Returns a remedy if there is no OCR."""
    numbers = [number for number, problem in problems.items() if problem in (PageProblem.SCANNED, PageProblem.GARBLED)]
    engine = engine_name(options)
    if not engine:
        return remedy(options)
    if options.defers_ocr:
        return OCR_COMES_LATER
    typed = [run for number, page in enumerate(pages, 1) if number not in problems for run in page.runs]
    size = body_style(typed).size if typed else _USUAL_SIZE
    for number, picture in zip(numbers, pictures(numbers), strict=True):
        result = read_picture(picture, engine, options.ocr_language)
        heartbeat.beat()
        stamp = pages[number - 1].runs if problems[number] is PageProblem.SCANNED else []
        if not result.words and not stamp:
            problems[number] = PageProblem.ILLEGIBLE
            continue
        del problems[number]
        # A few typed words over a photograph are the page's whole text, and more exact than OCR.
        if sum(len(word.text) for word in result.words) > 1.2 * sum(len(run.text) for run in stamp):
            pages[number - 1] = replace(_page(result, size), notes=pages[number - 1].notes)
            if not result.is_confident:
                problems[number] = PageProblem.UNSURE
            elif result.has_unsure_cell:
                problems[number] = PageProblem.UNSURE_CELL
    return ""


def _page(result: OcrResult, body_size: float) -> Page:
    """Lays out an OCR result as a page: straightened, and scaled so that its usual type has the document's size."""
    usual = median_low(word.size for word in result.words for _ in word.text)
    slope = median(word.slope for word in result.words for _ in word.text)
    scale = body_size / usual
    words = []
    for word in result.words:
        if not (text := word.text.strip(_CELL_RULES)):
            continue
        # OCR measures type too roughly to tell small differences.
        size = round(word.size * scale / 2) * 2 if word.size > _SURELY_LARGER * usual else body_size
        left, right = ((x + slope * word.baseline) * scale for x in (word.left, word.right))
        baseline = (word.baseline - slope * (word.left + word.right) / 2) * scale
        # OCR boxes the ink, while a PDF's boxes take in the room beside each letter.
        room = 0.1 * size
        words.append(
            Word(text, left - room, right + room, baseline - 0.9 * size, baseline + 0.2 * size, Style(size), True)
        )
    return Page(text_runs(words), 0, result.height * scale)
