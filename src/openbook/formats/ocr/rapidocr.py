"""OCR by RapidOCR, with the models that its package holds, so that nothing is downloaded."""

import threading
from functools import cache
from typing import Any

from PIL.Image import Image

from openbook.errors import ReadError
from openbook.formats.ocr.choice import INSTALL_TESSERACT
from openbook.formats.ocr.recognized import RecognizedWord

_LOCK = threading.Lock()
_SETTINGS = {
    "Global.log_level": "error",
    # It would turn single lines over and drop those it doubts, which hides that a page is upside down.
    "Global.use_cls": False,
    "Global.text_score": 0.0,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
}
# Its boxes have a margin, and a font's baseline lies above its descenders.
_SIZE_IN_BOX, _BASELINE_IN_BOX = 0.8, 0.75


def recognize(image: Image, language: str, is_table: bool = False) -> list[RecognizedWord]:
    """The lines of text in an image. One model reads every script and layout, so the other arguments are not used."""
    with _LOCK:
        result = _engine()(image.convert("RGB"))
    if not getattr(result, "txts", None):
        return []
    lines = zip(result.boxes.tolist(), result.txts, result.scores, strict=True)
    return [_line(corners, text.strip(), float(score)) for corners, text, score in lines if text.strip()]


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError as error:  # its OpenCV needs system libraries that servers often lack
        remedy = f"Install what it lacks, or tesseract: {INSTALL_TESSERACT}."
        raise ReadError(f"needs OCR, but rapidocr does not load ({error}). {remedy}") from error
    return RapidOCR(params=_SETTINGS)


def _line(corners: list[list[float]], text: str, score: float) -> RecognizedWord:
    (left, top), (right, top_right), _, (_, bottom) = corners
    width, height = max(right - left, 1), max(bottom - top, 1)
    baseline = (top + top_right) / 2 + _BASELINE_IN_BOX * height
    confidence = score**4  # it gives nonsense 0.8, where tesseract gives 0.4
    slope = (top_right - top) / width
    return RecognizedWord(text, left, right, baseline, _SIZE_IN_BOX * height, slope, confidence, height < 1.5 * width)
