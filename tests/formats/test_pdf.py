import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import PageBreak, Table

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import read
from openbook.formats.options import ReadOptions
from tests.formats.pdf_builders import LEAVE, TRAVEL, drawn, lines, paragraph, prose, scan, together, typeset


def font_that_maps(letters):
    """A font whose glyphs for a, b, c… stand for these letters, so that no font for their script is needed."""
    font = TTFont(f"Mapped{letters.encode().hex()}", "Vera.ttf")
    for glyph, letter in enumerate(letters, ord("a")):
        font.face.charToGlyph[ord(letter)] = font.face.charToGlyph[glyph]
        font.face.charWidths[ord(letter)] = font.face.charWidths[glyph]
    font.face.name = font.fontName.encode()
    pdfmetrics.registerFont(font)
    return font.fontName


def test_headings_paragraphs_and_lists(read_as):
    pdf = typeset(
        paragraph("Handbook", "Title"),
        paragraph("Effective date: 1 March 2026"),
        paragraph("Leave", "Heading2"),
        paragraph(LEAVE),
        paragraph(TRAVEL),
        paragraph("<b>What to bring</b>"),
        paragraph(LEAVE, "Bullet", bulletText="•"),
        paragraph("a passport", "Bullet", bulletText="•"),
        paragraph("Then:"),
        paragraph("Ask", "Bullet", bulletText="1."),
        paragraph("Book", "Bullet", bulletText="2."),
    )
    document = read_as("a.pdf", pdf)
    assert document.text.split("\n\n") == [
        "# Handbook",
        "Effective date: 1 March 2026",
        "## Leave",
        LEAVE,
        TRAVEL,
        "### What to bring",
        f"- {LEAVE}\n- a passport",
        "Then:",
        "1. Ask\n2. Book",
    ]
    assert (document.title, document.metadata["date"]) == ("Handbook", "2026-03-01")


@pytest.mark.parametrize(
    ("stated", "title"), [("Leave policy", "Leave policy"), ("Microsoft Word - x.doc", "a"), (None, "a")]
)
def test_title(read_as, stated, title):
    document = read_as("a.pdf", drawn(prose(LEAVE), title=stated))
    assert document.title == title
    assert "date" not in document.metadata


@pytest.mark.parametrize("order", ["left first", "right first", "across"])
def test_columns(read_as, order):
    left, right = (
        [lines([line], x, 700 - 14 * row) for row, line in enumerate(textwrap.wrap(text, 42))]
        for x, text in ((72, LEAVE), (320, TRAVEL))
    )
    across = [side[row] for row in range(9) for side in (left, right) if row < len(side)]
    body = {"left first": left + right, "right first": right + left, "across": across}[order]
    heading = lines(["Rules that hold for everyone who works here"], y=740, size=20)
    text = read_as("a.pdf", drawn(together(*body, heading))).text
    assert text.split("\n\n") == ["# Rules that hold for everyone who works here", LEAVE, TRAVEL]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("width", [2, 3])
def test_table_with_wrapped_cells(read_as, align, width):
    rows = [["Topic", "Rule", "Days"], ["Leave", LEAVE, "25"], ["Travel", TRAVEL, "14"], ["Other", "Ask", "0"]]
    rows = [row[:width] for row in rows]
    cells = [[paragraph(cell) for cell in row] for row in rows]
    table = Table(cells, [80, 250, 60][:width], style=[("VALIGN", (0, 0), (-1, -1), align)])
    text = read_as("a.pdf", typeset(paragraph("The rules:"), table, paragraph(LEAVE))).text
    rows.insert(1, ["---"] * width)
    assert text.split("\n\n") == ["The rules:", "\n".join(f"| {' | '.join(row)} |" for row in rows), LEAVE]


def test_table_drawn_column_by_column(read_as):
    page = together(lines(["City", "Oslo", "Rome"]), lines(["Limit", "200", "150"], x=200))
    assert read_as("a.pdf", drawn(page)).text == "| City | Limit |\n| --- | --- |\n| Oslo | 200 |\n| Rome | 150 |"


@pytest.mark.parametrize("printed_headers", [0, 1])
def test_a_long_table_is_one_table(read_as, printed_headers):
    rows = [["Code", "Price"], *([f"DEC-{number:04}", str(number)] for number in range(120))]
    document = read_as("a.pdf", typeset(Table(rows, [120, 120], repeatRows=printed_headers)))
    assert (document.text.count("| Code | Price |"), len(document.pages)) == (1, 4)
    assert all(f"| {code} | {price} |" in document.text for code, price in rows)


def test_another_table_on_the_next_page_keeps_its_own_header(read_as):
    prices, stock = [["Code", "Price"], ["Nut", "4"], ["Bolt", "5"]], [["Part", "Stock"], ["Nut", "70"], ["Bolt", "80"]]
    text = read_as("a.pdf", typeset(Table(prices, [120, 120]), PageBreak(), Table(stock, [120, 120]))).text
    assert "| Bolt | 5 |\n\n| Part | Stock |\n| --- |" in text


def test_words_are_joined_over_line_ends(read_as):
    texts = ["Send an e-mail about the travel reimburse-", "ment to the office, or write another e-", "mail about DEC-"]
    text = read_as("a.pdf", drawn(lines([*texts, "0054 today."]))).text
    assert text.endswith("reimbursement to the office, or write another e-mail about DEC-0054 today.")


def test_pages_and_running_lines(read_as):
    wrapped = textwrap.wrap(LEAVE, 80)
    bodies = [lines(wrapped[:2]), lines(wrapped[2:]), lines([]), prose(TRAVEL), lines([])]
    pages = [
        together(lines(["Acme handbook"], y=800, size=9), body, lines([f"Page {number} of 5"], y=30, size=9))
        for number, body in enumerate(bodies, 1)
    ]
    document = read_as("a.pdf", drawn(*pages))
    assert document.text == f"Acme handbook\n\n{LEAVE}\n\n{TRAVEL}"
    assert len(document.pages) == 5
    assert [document.page_at(document.text.index(part)) for part in (*wrapped, TRAVEL)] == [1, 1, 2, 4]


def test_numbered_headings_and_lone_lines_are_not_running_lines(read_as):
    chapters = [together(lines([f"Chapter {n}"], y=780, size=16), prose(LEAVE)) for n in range(1, 5)]
    assert read_as("a.pdf", drawn(*chapters)).text.count("# Chapter") == 4
    assert read_as("a.pdf", drawn(*(lines([f"Invoice {n}"], y=780) for n in range(4)))).text.count("Invoice") == 4


def test_a_footnote_does_not_split_a_sentence(read_as):
    wrapped = textwrap.wrap(LEAVE, 80)
    document = read_as(
        "a.pdf", drawn(together(lines(wrapped[:2]), lines(["A note."], y=90, size=8)), lines(wrapped[2:]))
    )
    assert LEAVE in document.text
    assert document.page_at(document.text.index("A note.")) == 1


@pytest.mark.parametrize("page_turn", [0, 90, 180, 270])
@pytest.mark.parametrize("text_turn", [0, 90, 180, 270])
def test_rotation(read_as, page_turn, text_turn):
    def turn(canvas):
        canvas.setPageRotation(page_turn)
        canvas.translate(300, 300)
        canvas.rotate(text_turn)

    assert read_as("a.pdf", drawn(together(turn, prose(LEAVE, 40, x=-100, y=50)))).text == LEAVE


def test_ligatures(read_as):
    assert read_as("a.pdf", drawn(lines(["oﬃce ﬁle"], font=font_that_maps("ﬃﬁ")))).text == "office file"


def test_right_to_left(read_as):
    as_seen = f"{'ימים'[::-1]} 25 {'שלום עולם'[::-1]}"
    assert read_as("a.pdf", drawn(lines([as_seen], font=font_that_maps("שלוםעימ")))).text == "שלום עולם 25 ימים"


@pytest.mark.parametrize("vertical", [False, True])
def test_cjk_lines_join_without_spaces(read_as, vertical):
    font = UnicodeCIDFont("HeiseiMin-W3" if vertical else "HeiseiKakuGo-W5", isVertical=vertical)
    pdfmetrics.registerFont(font)
    texts = ["すべての従業員は、毎年二十日間の有給休", "暇を取得することができます。"]
    places = [(400, 700), (385, 700)] if vertical else [(72, 700), (72, 685)]
    page = together(*(lines([text], *place, font=font.fontName) for text, place in zip(texts, places, strict=True)))
    assert read_as("a.pdf", drawn(page)).text == "".join(texts)


def test_code_keeps_its_lines(read_as):
    page = together(prose(LEAVE), lines(["# retry", "if failed:", "    retry()"], y=600, font="Courier"))
    assert read_as("a.pdf", drawn(page)).text.endswith("```\n# retry\nif failed:\n    retry()\n```")


def test_filled_form_fields(read_as):
    page = together(lines(["Name:"]), lambda canvas: canvas.acroForm.textfield("Ann Lee", x=120, y=695, height=16))
    assert "Ann Lee" in read_as("a.pdf", drawn(page)).text


def test_scanned_pages_are_named(read_as):
    pdf = drawn(prose(LEAVE), scan, together(scan, lines(["Received"])), lines([]), scan)
    document = read_as("a.pdf", pdf, options=ReadOptions(ocr="none"))
    assert [warning.split(":")[0] for warning in document.warnings] == ["Pages 2-3, 5"]


@pytest.mark.parametrize("page", [scan, lines([])])
def test_no_text_at_all(read_as, page):
    with pytest.raises(UnsupportedFileError, match="OCR"):
        read_as("a.pdf", drawn(page))


def test_password(read_as):
    pdf = drawn(prose(LEAVE), encrypt="sesame")
    assert read_as("a.pdf", pdf, password="sesame").text == LEAVE
    for password in (None, "wrong"):
        with pytest.raises(ReadError, match="password"):
            read_as("a.pdf", pdf, password=password)


@pytest.mark.parametrize("content", [b"%PDF-1.7\nrubbish", b"not a PDF"])
def test_damaged(read_as, content):
    with pytest.raises(ReadError, match="damaged") as caught:
        read_as("a.pdf", content)
    assert caught.type is ReadError


def test_threads_and_a_wrong_extension(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(drawn(prose(LEAVE), prose(TRAVEL)))
    with ThreadPoolExecutor(4) as pool:
        assert {document.text for document in pool.map(read, [path] * 16)} == {f"{LEAVE}\n\n{TRAVEL}"}
