"""OCR by the tesseract program."""

import io
import os
import re
import subprocess
from collections.abc import Iterator
from xml.etree import ElementTree

from PIL.Image import Image

from openbook.errors import ReadError
from openbook.formats.ocr.choice import tesseract_path
from openbook.formats.ocr.recognized import RecognizedWord

_WHOLE_PAGE, _ONE_BLOCK = "3", "6"
_LABEL_PIXELS = 1_000_000
_MOST_SECONDS = 600


def recognize(image: Image, language: str, is_table: bool = False) -> list[RecognizedWord]:
    """The words in an image. `language` is one or more of tesseract's codes, such as "deu+fra"."""
    picture = io.BytesIO()
    image.save(picture, "PPM")
    if is_table:  # the search for columns passes over short cells
        return list(_words(_run(picture.getvalue(), language, _ONE_BLOCK)))
    words = list(_words(_run(picture.getvalue(), language, _WHOLE_PAGE)))
    if not words and image.width * image.height < _LABEL_PIXELS:  # the search for columns passes over a lone word
        return list(_words(_run(picture.getvalue(), language, _ONE_BLOCK)))
    return words


def _run(picture: bytes, language: str, segmentation: str) -> bytes:
    """The page as hOCR, which unlike tesseract's other outputs gives baselines and type sizes."""
    command = [tesseract_path() or "tesseract", "stdin", "stdout", "-l", language, "--psm", segmentation]
    try:
        result = subprocess.run(
            [*command, "-c", "tessedit_create_hocr=1"],
            input=picture,
            capture_output=True,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # files are read side by side, a core each
            timeout=_MOST_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ReadError(f"needs OCR, but tesseract failed ({error}). Install it again, or set ocr to none.") from error
    messages = result.stderr.decode(errors="replace")
    if missing := re.search(r"Failed loading language '(.*)'", messages):
        package = f"tesseract-ocr-{missing[1].replace('_', '-')}"
        raise ReadError(
            f"needs OCR, but tesseract has no language {missing[1]!r}. Set ocr_language to a code that "
            f"`tesseract --list-langs` shows, or install it: `apt install {package}`, `brew install tesseract-lang`."
        )
    if result.returncode:
        cause = " ".join(messages.split())[-200:] or f"exit status {result.returncode}"
        raise ReadError(f"needs OCR, but tesseract failed ({cause}). Install it again, or set ocr to none.")
    return result.stdout


def _words(hocr: bytes) -> Iterator[RecognizedWord]:
    for line in ElementTree.fromstring(hocr).iterfind(".//{*}p/{*}span"):
        fields = _fields(line)
        start, top, end, bottom = fields["bbox"]
        slope, offset = fields.get("baseline", (0, 0))
        is_upright = "textangle" not in fields and abs(slope) < 1 and bottom - top < 3 * (end - start)
        slope = slope if is_upright else 0
        size = max(fields.get("x_size", [bottom - top])[0], 1)
        for word in line:
            if text := "".join(word.itertext()).strip():
                own = _fields(word)
                left, _, right, _ = own["bbox"]
                baseline = bottom + offset + slope * ((left + right) / 2 - start)
                yield RecognizedWord(text, left, right, baseline, size, slope, own["x_wconf"][0] / 100, is_upright)


def _fields(element: ElementTree.Element) -> dict[str, list[float]]:
    """The properties in an hOCR title, such as "bbox 302 314 382 348; x_wconf 95"."""
    fields = (field.split() for field in element.attrib["title"].split(";"))
    return {name: [*map(float, values)] for name, *values in fields}
