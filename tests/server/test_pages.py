"""/v1/pages draws the page itself, and the highlight lands on the quote."""

import io
import shutil

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from openbook import Document
from tests.support.pdfs import pdf_of

SIDE = 600
LINES = {
    (60, 100): "Payment is due in thirty days.",
    (60, 200): "The deposit is nine hundred pounds.",
    (60, 300): "Payment is due in thirty days.",
    (60, 400): "Late payers must pay compen-",
    (60, 414): "sation to the landlord.",
}
"""By where each starts, in points from the top left."""


def lease(lines=LINES, *, turned=0):
    file = io.BytesIO()
    canvas = Canvas(file, (SIDE, SIDE))
    canvas.drawString(60, 300, "The cover.")
    canvas.showPage()
    for (left, top), text in lines.items():
        canvas.drawString(left, SIDE - top, text)
    canvas.save()
    pdf = pypdfium2.PdfDocument(file.getvalue())
    pdf[1].set_rotation(turned)
    pdf.save(file := io.BytesIO())
    return file.getvalue()


def scan_of(data, file_type, degrees):
    picture = pypdfium2.PdfDocument(data)[1].render(scale=3).to_pil().rotate(degrees)
    picture.save(file := io.BytesIO(), file_type)
    return file.getvalue()


@pytest.fixture
def highlight(new_app):
    """Uploads a file, and gives the box that is highlighted for a quote of it, in points."""
    app = new_app()

    def box_of(data, quote, name="lease.pdf", *, is_last=False):
        [doc_id] = app.client().post("/v1/files", files={"file": (name, data)}).json()["added"] or [f"uploads/{name}"]
        text = app.kb.get(doc_id).text
        start = text.rindex(quote) if is_last else text.index(quote)
        reply = app.client().get(f"/v1/pages/{doc_id}", params={"start": start, "end": start + len(quote)})
        assert reply.headers["content-type"] == "image/png"
        pixels = np.asarray(Image.open(io.BytesIO(reply.content)), dtype=int)
        rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 100)
        assert float(reply.headers["X-Openbook-Highlight-Top"]) == pytest.approx(rows.min() / len(pixels), abs=0.01)
        return [SIDE * edge / len(pixels) for edge in (columns.min(), rows.min(), columns.max(), rows.max())]

    return box_of


def near(*box):
    return pytest.approx(box, abs=7)


def test_the_highlight_is_on_the_quote_and_on_nothing_else(highlight):
    assert highlight(lease(), "nine hundred") == near(138, 190, 208, 203)
    assert highlight(lease(), "due in thirty") == near(122, 90, 186, 103)
    assert highlight(lease(), "due in thirty", is_last=True) == near(122, 290, 186, 303)
    assert highlight(lease(), "compensation to the landlord") == near(60, 390, 226, 417)
    assert highlight(lease(turned=90), "nine hundred", "turned.pdf") == near(397, 138, 410, 208)


def test_a_row_is_found_though_its_table_was_drawn_by_columns(highlight):
    table = [("City", "London", "Leeds", "Bristol"), ("Hotel", "190", "125", "140"), ("Meals", "45", "35", "38")]
    cells = {(60 + 150 * x, 100 + 20 * y): cell for x, column in enumerate(table) for y, cell in enumerate(column)}
    assert highlight(lease(cells), "| Leeds | 125 | 35 |") == near(60, 130, 373, 143)


@pytest.mark.parametrize(("file_type", "degrees"), [("PDF", 0), ("PNG", 180)])
def test_a_scan_is_highlighted_and_shown_upright(highlight, file_type, degrees):
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")
    scan = scan_of(lease(), file_type, degrees)
    assert highlight(scan, "nine hundred", f"scan.{file_type.lower()}") == near(138, 190, 208, 203)


def test_a_crooked_scan_is_shown_as_it_was_straightened(new_app):
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")
    picture = pypdfium2.PdfDocument(lease())[1].render(scale=3).to_pil()
    ImageDraw.Draw(picture).line((180, 1500, 1620, 1500), "black", 4)
    picture.rotate(2, Image.Resampling.BICUBIC, fillcolor="white").save(file := io.BytesIO(), "PNG")
    client = new_app().client()
    client.post("/v1/files", files={"file": ("scan.png", file.getvalue())})
    reply = client.get("/v1/pages/uploads/scan.png", params={"start": 0, "end": 10})
    ink = np.asarray(Image.open(io.BytesIO(reply.content)).convert("L")) < 128
    assert ink.sum(axis=1).max() > 0.7 * ink.shape[1]


def test_what_cannot_be_drawn_is_said(new_app, write):
    app = new_app()
    app.kb.sync(folder := write({"a.pdf": lease(), "locked.pdf": pdf_of("Hello.", password="x")}), password="x")
    app.kb.add([Document("text", "No file.", pages=[0])])

    def status(doc_id, client=None, **parameters):
        return (client or app.client()).get(f"/v1/pages/{doc_id}", params=parameters).status_code

    assert "X-Openbook-Highlight-Top" not in app.client().get("/v1/pages/docs/a.pdf?page=1&start=50&end=60").headers
    assert [status("docs/a.pdf", page=page) for page in (0, 1, 2, 3)] == [422, 200, 200, 404]
    assert (status("docs/a.pdf", start=9, end=2), status("docs/a.pdf", start=9)) == (200, 422)
    assert (status("text"), status("docs/locked.pdf")) == (404, 422)
    hasty = new_app(read_timeout=0.01).client().get("/v1/pages/docs/a.pdf")
    assert (hasty.status_code, "read_timeout" in hasty.text) == (422, True)
    (folder / "a.pdf").write_bytes(pdf_of("Changed."))
    assert status("docs/a.pdf") == 409


def test_a_document_that_was_never_a_file_downloads_as_its_text(new_app):
    app = new_app()
    app.kb.add([Document("notes/<b>", "<script>é</script>")])
    reply = app.client().get("/v1/texts/notes/<b>")
    assert (reply.text, reply.headers["content-disposition"]) == (
        "<script>é</script>",
        "attachment; filename*=UTF-8''%3Cb%3E.md",
    )
