"""Runs an engine on a picture, and turns the picture until its text reads well."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module

from PIL.Image import Image, Resampling

from openbook.formats import heartbeat
from openbook.formats.ocr.recognized import RecognizedWord
from openbook.formats.ocr.ruling import without_ruling

_Recognize = Callable[[Image, str, bool], list[RecognizedWord]]

_MOST_TABLES = 8
_MOST_PIXELS = 25_000_000  # A3 at 360 dots an inch. More only takes longer
_LONGEST_SIDE = 32_000  # tesseract's limit
_SCREENSHOT_PIXELS = 2_500_000
_CONFIDENT, _NOISE = 0.7, 0.45


@dataclass
class OcrResult:
    words: list[RecognizedWord]
    height: int
    has_unsure_cell: bool = False
    """One wrong figure matters in a table, however well the rest is read."""
    skew: float = 0.0
    degrees: int = 0
    """How far the picture was turned, anticlockwise. It was then straightened by `skew`, within its frame."""

    @property
    def confidence(self) -> float:
        letters = sum(len(word.text) for word in self.words)
        return sum(len(word.text) * word.confidence for word in self.words) / max(letters, 1)

    @property
    def is_confident(self) -> bool:
        return self.confidence >= _CONFIDENT

    @property
    def is_upright(self) -> bool:
        return sum(len(word.text) * (1 if word.is_upright else -1) for word in self.words) >= 0

    @property
    def quality(self) -> float:
        """How much of it is well read. Lines that run down the page count for less: they would come out of order."""
        letters = sum(len(word.text) * word.confidence**3 for word in self.words)
        return letters if self.is_upright else letters / 2


def read_picture(image: Image, engine: str, language: str) -> OcrResult:
    """The words in a grey picture. What an engine makes of a photograph's grain is left out."""
    darkest, lightest = image.getextrema()
    if darkest == lightest:
        return OcrResult([], image.height)
    recognize: _Recognize = import_module(f"openbook.formats.ocr.{engine}").recognize
    image = _legible(image)

    def turned(degrees: int) -> OcrResult:
        picture = image.rotate(degrees, expand=True)
        result = replace(_read(picture, recognize, language), degrees=degrees)
        heartbeat.beat()
        return result

    best = turned(0)
    if best.is_upright:
        turns = (180, 90, 270) if best.words else ()
    else:  # both engines read lines that run downwards, and garble those that run upwards
        turns = (90, 270, 180) if best.is_confident else (270, 90, 180)
    for degrees in turns:
        if best.is_confident and best.is_upright:
            break
        best = max(best, turned(degrees), key=lambda result: result.quality)
    has_a_word = any(sum(map(str.isalnum, word.text)) > 2 for word in best.words) or len(best.words) > 3
    return best if has_a_word and best.confidence > _NOISE else OcrResult([], best.height)


def _read(picture: Image, recognize: _Recognize, language: str) -> OcrResult:
    """Reads each ruled table on its own, without its lines, and then the rest of the picture."""
    unruled = without_ruling(picture)
    if unruled is None:
        return OcrResult(recognize(picture, language, False), picture.height)
    rest, cells = unruled.picture, []
    for top, bottom in unruled.tables[:_MOST_TABLES]:
        area = (0, top, rest.width, bottom)
        words = recognize(rest.crop(area), language, True)
        if words and OcrResult(words, 0).is_confident:  # and so it is no drawing
            cells += [word._replace(baseline=word.baseline + top) for word in words]
            rest.paste(255, area)
        heartbeat.beat()
    is_unsure = any(cell.confidence < _CONFIDENT and any(map(str.isalnum, cell.text)) for cell in cells)
    return OcrResult(cells + recognize(rest, language, False), picture.height, is_unsure, unruled.skew)


def _legible(image: Image) -> Image:
    """Enlarges a screenshot, whose type is too small for OCR, and shrinks a huge scan, which is too slow."""
    pixels = image.width * image.height
    scale = min(
        2 if pixels < _SCREENSHOT_PIXELS else 1, (_MOST_PIXELS / pixels) ** 0.5, _LONGEST_SIDE / max(image.size)
    )
    width, height = (max(1, int(side * scale)) for side in image.size)
    return image.resize((width, height), Resampling.BICUBIC)
