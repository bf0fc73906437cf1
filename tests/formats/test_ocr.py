import io
import os
import shutil
from dataclasses import replace

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import heartbeat, version
from openbook.formats.options import ReadOptions
from tests.formats.pdf_builders import typeset

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")

SIZE = (340, 150)
LEAVE = ["Every employee may take twenty five days of paid leave in", "each year, and may carry five of them over."]
TRAVEL = ["Travel by train is preferred for all journeys that take less", "than six hours from door to door."]
TYPED = [
    "Expenses are repaid at the end of each month, as long as",
    "the receipts have reached the office by the tenth of it.",
]
TYPED += ["Late claims wait until the month after that one."]


def pdf(*pages):
    """Each page is lines of text, rows of cells, a picture, or a picture and the stamp across its top."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=SIZE)
    for page in pages:
        canvas.setFont("Helvetica", 11)
        if isinstance(page, list):
            for row, line in enumerate(page):
                for column, cell in enumerate(line.split("|")):
                    canvas.drawString(20 + 110 * column, 110 - 15 * row, cell)
        else:
            picture, stamp = page if isinstance(page, tuple) else (page, "")
            canvas.setPageSize(SIZE if picture.width >= picture.height else SIZE[::-1])
            canvas.drawImage(ImageReader(picture), 0, 0, *canvas._pagesize)
            canvas.setFont("Helvetica", 4)
            canvas.drawString(5, 143, stamp)
        canvas.showPage()
        canvas.setPageSize(SIZE)
    canvas.save()
    return file.getvalue()


def scanned(lines, degrees=0):
    with pypdfium2.PdfDocument(pdf(lines)) as document:
        picture = document[0].render(scale=2.5, grayscale=True).to_pil().copy()
    return picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def saved(picture, kind, **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


@needs_tesseract
def test_only_the_scanned_page_is_read_by_ocr(read_as):
    document = read_as("a.pdf", pdf(TYPED, scanned(LEAVE, 90)))
    assert document.text == f"{' '.join(TYPED)}\n\n{' '.join(LEAVE)}"
    assert document.page_at(document.text.index("Every")) == 2
    assert not document.warnings


@needs_tesseract
@pytest.mark.parametrize(("degrees", "kind"), [(0, "JPEG"), (180, "PNG"), (270, "BMP")])
def test_an_image_any_way_up_and_under_any_name(read_as, degrees, kind):
    assert read_as("a.bin", saved(scanned(LEAVE, degrees), kind)).text == " ".join(LEAVE)


@needs_tesseract
def test_a_crooked_table_keeps_its_rows(read_as):
    rows = ["Office|Staff|Budget", "London|120|4500", "Paris|85|3200", "Madrid|40|1800"]
    assert "| Paris | 85 | 3200 |" in read_as("a.png", saved(scanned(rows, 2), "PNG")).text


@needs_tesseract
@pytest.mark.parametrize(
    ("ground", "ink", "degrees"), [("white", "black", 1.5), ("#8db3e2", "black", 0), ("navy", "white", -1)]
)
def test_a_ruled_table_with_a_shaded_header_keeps_its_rows(read_as, ground, ink, degrees):
    rows = [["Office", "Staff", "Budget"], ["London", "120", "4500"], ["Paris", "85", "3200"]]
    style = [("GRID", (0, 0), (-1, -1), 0.7, "black"), ("BACKGROUND", (0, 0), (-1, 0), ground)]
    table = Table(rows, 100, style=[*style, ("TEXTCOLOR", (0, 0), (-1, 0), ink)])
    with pypdfium2.PdfDocument(typeset(table)) as document:
        picture = document[0].render(scale=2.5, grayscale=True, crop=(100, 650, 100, 50)).to_pil().copy()
    picture = picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
    assert read_as("a.png", saved(picture, "PNG")).text == (
        "| Office | Staff | Budget |\n| --- | --- | --- |\n| London | 120 | 4500 |\n| Paris | 85 | 3200 |"
    )


@needs_tesseract
def test_each_picture_of_a_tiff_is_a_page_and_a_heartbeat(read_as):
    blank = Image.new("L", (50, 50), "white")
    tiff = saved(scanned(LEAVE), "TIFF", save_all=True, append_images=[blank, scanned(TRAVEL)])
    beats = []
    token = heartbeat.listener.set(lambda: beats.append(1))
    try:
        document = read_as("a.tif", tiff)
    finally:
        heartbeat.listener.reset(token)
    assert document.page_at(document.text.index("Travel by train")) == 3
    assert [warning.split(":")[0] for warning in document.warnings] == ["Page 2"]
    assert len(beats) >= 3


@needs_tesseract
def test_transparent_and_sixteen_bit_images(read_as):
    grey = scanned(LEAVE)
    transparent = Image.new("RGBA", grey.size)
    transparent.putalpha(grey.point(lambda shade: 255 - shade))
    deep = grey.convert("I").point(lambda shade: shade * 200 + 5000).convert("I;16")
    for picture in (transparent, deep):
        assert "twenty five days" in read_as("a.png", saved(picture, "PNG")).text


@needs_tesseract
def test_a_long_stamp_does_not_hide_a_scan(read_as):
    stamp = "Filed in the district court, and entered by the clerk. " * 3
    assert "twenty five days" in read_as("a.pdf", pdf((scanned(LEAVE), stamp))).text


@needs_tesseract
def test_a_missing_language_is_named(read_as):
    with pytest.raises(ReadError, match=r"ocr_language.*tesseract-ocr-xyz"):
        read_as("a.png", saved(scanned(LEAVE), "PNG"), options=ReadOptions(ocr_language="eng+xyz"))


def test_with_no_engine_the_pages_and_the_command_are_named(read_as, monkeypatch):
    monkeypatch.setattr("openbook.formats.ocr.choice._installed", lambda: (None, False))
    (warning,) = read_as("a.pdf", pdf(TYPED, scanned(LEAVE), scanned(TRAVEL))).warnings
    assert warning.startswith("Pages 2-3")
    assert "apt install tesseract-ocr" in warning
    for name, content in (("a.pdf", pdf(scanned(LEAVE))), ("a.png", saved(scanned(LEAVE), "PNG"))):
        with pytest.raises(UnsupportedFileError, match=r"Page 1.*apt install tesseract-ocr"):
            read_as(name, content)


def test_the_version_follows_the_engine_and_the_language(tmp_path, monkeypatch):
    options = ReadOptions(ocr="tesseract")
    names = ("a.pdf", "a.png", "a.eml", "scan", "a.md")
    monkeypatch.setattr("openbook.formats.ocr.choice._WINDOWS_FOLDER", str(tmp_path / "nowhere"))
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    without = {version(name, options) for name in names}
    (tmp_path / ("tesseract.exe" if os.name == "nt" else "tesseract")).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    english = {version(name, options) for name in names}
    german = {version(name, replace(options, ocr_language="deu")) for name in names}
    assert without & english == english & german == {version("a.md")}


@needs_tesseract
def test_a_damaged_image(read_as):
    for content in (saved(scanned(LEAVE), "PNG")[:2000], b"not an image"):
        with pytest.raises(ReadError, match="damaged") as caught:
            read_as("a.png", content)
        assert caught.type is ReadError
