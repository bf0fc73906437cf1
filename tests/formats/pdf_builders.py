"""Draws and typesets PDFs with ReportLab."""

import io
import textwrap

from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

STYLES = getSampleStyleSheet()
LEAVE = (
    "Every employee may take twenty five days of paid leave in each calendar year, and may carry five of them over "
    "into the next year if their manager agrees to it in writing before the end of the last working week."
)
TRAVEL = (
    "Travel by train is preferred for all journeys that take less than six hours, and tickets should be booked "
    "through the office at least two weeks ahead so that the company pays the lowest fare on offer that day."
)


def drawn(*pages, title=None, **options):
    """A PDF with one page for each function that draws on a canvas."""
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    if title:
        canvas.setTitle(title)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def lines(texts, x=72, y=700, font="Helvetica", size=11):
    def draw(canvas):
        canvas.setFont(font, size)
        for index, text in enumerate(texts):
            canvas.drawString(x, y - 1.25 * size * index, text)

    return draw


def together(*parts):
    return lambda canvas: [draw(canvas) for draw in parts]


def prose(text, width=80, **place):
    return lines(textwrap.wrap(text, width), **place)


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20))), 0, 0, 595, 842)


def typeset(*flowables):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(flowables))
    return file.getvalue()


def paragraph(text, style="BodyText", **options):
    return Paragraph(text, STYLES[style], **options)
