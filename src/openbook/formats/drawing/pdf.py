"""Draws a PDF's page with PDFium, and says where each of its characters landed."""

import math
from contextlib import closing

import pypdfium2.raw as pdfium
from PIL.Image import Image

from openbook.formats import limits
from openbook.formats.drawing.locating import Box, Glyphs
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.document import PDFIUM_LOCK, open_pdf


def draw_pdf_page(data: bytes, number: int, longest_side: int, options: ReadOptions) -> tuple[Image, list[Glyphs]]:
    with PDFIUM_LOCK, closing(open_pdf(data, options.password)) as document:
        if document.get_formtype() != pdfium.FORMTYPE_NONE:
            with closing(document[number - 1]) as form:  # what was typed into the fields is part of the text
                pdfium.FPDFPage_Flatten(form, pdfium.FLAT_NORMALDISPLAY)
        with closing(document[number - 1]) as page:
            for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
                limits.check(math.prod(image.get_px_size()), "max_pixels", options)
            scale = longest_side / max(*page.get_size(), 1)
            with closing(page.render(scale=scale)) as bitmap, closing(page.get_textpage()) as text:
                to_pixels = bitmap.get_posconv(page).to_bitmap  # it knows the page's rotation and its crop box
                glyphs = []
                for index in range(text.count_chars()):
                    character = chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF))
                    if character.strip():
                        left, bottom, right, top = text.get_charbox(index, loose=True)
                        xs, ys = zip(to_pixels(left, top), to_pixels(right, bottom), strict=True)
                        glyphs.append(Glyphs(character, Box(min(xs), min(ys), max(xs), max(ys))))
                return bitmap.to_pil().copy(), glyphs
