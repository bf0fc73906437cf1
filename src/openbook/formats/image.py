"""Reads the text in an image by OCR. Each picture in a TIFF is a page."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL import Image, ImageOps

from openbook.errors import ReadError
from openbook.formats import limits
from openbook.formats.content import Content
from openbook.formats.options import ReadOptions
from openbook.formats.pdf import content_of
from openbook.formats.pdf.layout import Page
from openbook.formats.pdf.problems import PageProblem, warnings_of
from openbook.formats.pdf.scans import read_scans

# Pillow knows many more, among them one that it opens by running Ghostscript.
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "JPEG2000", "AVIF", "PPM")
_DAMAGE = (OSError, SyntaxError, ValueError, TypeError, EOFError, struct.error)


def parse(data: bytes, options: ReadOptions) -> Content:
    try:
        with _open(data) as image:
            pages = [Page() for _ in range(_count_pages(image, options))]
            problems = dict.fromkeys(range(1, len(pages) + 1), PageProblem.SCANNED)
            remedy = read_scans(pages, problems, lambda numbers: _pictures(image, numbers), options)
    except _DAMAGE as error:
        raise ReadError("is damaged, or is not an image. Download or export it again.") from error
    except Image.DecompressionBombError as error:
        raise ReadError(
            "has more pixels than Pillow opens in this format, whatever max_pixels is. Shrink it, or save it as PNG."
        ) from error
    return content_of(pages, warnings_of(problems, remedy))


def page_pictures(data: bytes, number: int, options: ReadOptions) -> tuple[Image.Image, Image.Image]:
    """One page as OCR is given it, and as a person is shown it."""
    with _open(data) as image:
        _count_pages(image, options)
        [scan] = _pictures(image, [number])
        is_plain_colour = image.mode in ("RGB", "CMYK", "P") and not image.has_transparency_data
        return scan, ImageOps.exif_transpose(image).convert("RGB").resize(scan.size) if is_plain_colour else scan.copy()


def _open(data: bytes) -> Image.Image:
    """Opens an image without `Image.open`, whose limit on pixels is global, and below what max_pixels allows."""
    Image.init()
    for opener, accepts in (Image.OPEN[name] for name in _FORMATS if name in Image.OPEN):
        if accepts and accepts(data[:16]) is True:
            return opener(io.BytesIO(data), "")
    raise ValueError("unknown image format")


def _count_pages(image: Image.Image, options: ReadOptions) -> int:
    """Checks every page against the limits before any is decoded. An animation counts as its first frame."""
    count = 0
    with suppress(EOFError):
        while count == 0 or image.format == "TIFF":
            image.seek(count)
            count += 1
            limits.check(count, "max_pages", options)
            limits.check(image.width * image.height, "max_pixels", options)
    return count


def _pictures(image: Image.Image, numbers: list[int]) -> Iterator[Image.Image]:
    for number in numbers:
        image.seek(number - 1)
        picture = _grey(ImageOps.exif_transpose(image))
        across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
        if across > 0 and down > 0 and 1.5 < across / down < 2.5:  # a fax has half as many lines as it should
            picture = picture.resize((picture.width, round(picture.height * across / down)))
        yield picture


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow clips 16-bit values rather than scale them
        return image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image.convert("L")
    ink, opacity = image.convert("RGBA").convert("LA").split()
    shades = ink.histogram(opacity)
    is_light_ink = opacity.histogram()[0] > image.width * image.height / 2 and not any(shades[:200])
    paper = Image.new("L", image.size, "black" if is_light_ink else "white")
    paper.paste(ink, mask=opacity)
    return paper
