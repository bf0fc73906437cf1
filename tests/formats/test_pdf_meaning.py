"""What a PDF shows by place, size or a stroke, and would mean something else without."""

import io

import pypdfium2
import pypdfium2.raw as pdfium
import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import PageBreak, Paragraph, Table

from tests.formats.pdf_builders import LEAVE, TRAVEL, drawn, lines, paragraph, prose, together, typeset

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def table_rows(text):
    return [line[2:-2].split(" | ") for line in text.split("\n") if line.startswith("|") and "---" not in line]


@pytest.mark.parametrize("footer_size", [8, 12])
def test_each_header_and_footer_stays_once_on_its_page(read_as, footer_size):
    pages = [
        together(
            lines(["Northside Laboratory", f"Patient: {patient}"], y=790),
            lines([f"Result {'abcd'[number]} is within the usual range."], y=600),
            lines([f"Form LR-7 | Page {number + 1} of 4"], y=30, size=footer_size),
        )
        for number, patient in enumerate(["Ann Lee", "Ann Lee", "Bo Ek", "Bo Ek"])
    ]
    document = read_as("a.pdf", drawn(*pages))
    results = [f"Result {letter} is within the usual range." for letter in "abcd"]
    expected = ["Northside Laboratory", "Patient: Ann Lee", *results[:2], "Patient: Bo Ek", *results[2:], "Form LR-7"]
    assert document.text.split("\n\n") == expected
    assert document.page_at(document.text.index("Bo Ek")) == 3


def test_a_number_that_goes_up_with_the_pages_may_be_an_invoices(read_as):
    pages = [together(lines([f"Invoice {44718 + number}"], y=790), prose(LEAVE, y=600)) for number in range(3)]
    text = read_as("a.pdf", drawn(*pages)).text
    assert all(f"Invoice {number}" in text for number in (44718, 44719, 44720))


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("The fee is £450<super>2</super> a year.", "The fee is £450[^2] a year."),
        ("The fee is £450<super>12</super>, paid yearly.", "The fee is £450[^12], paid yearly."),
        ("It holds 10<super>5</super>, or 10<super>-3</super> of it.", "It holds 10^5, or 10^-3 of it."),
        ("The room has 40 m<super>2</super> of floor.", "The room has 40 m^2 of floor."),
        ("It is paid yearly.<super>3</super> Ask us.", "It is paid yearly.[^3] Ask us."),
        ("Pour H<sub>2</sub>O on the 21<super>st</super> day.", "Pour H2O on the 21st day."),
        ("The fee is £<b>4</b>50<font size=8>2</font> a year.", "The fee is £4502 a year."),
        ("The deposit is <strike>900</strike> 650 pounds.", "The deposit is 650 pounds."),
        ("The deposit is £<strike>900</strike>650, paid now.", "The deposit is £650, paid now."),
        (f"Stay. <strike>{LEAVE}</strike> Go.", "Stay. Go."),
        ("The deposit is <u>900</u> pounds.", "The deposit is 900 pounds."),
    ],
)
def test_raised_and_struck_text(read_as, typed, read):
    document = read_as("a.pdf", typeset(paragraph(typed)))
    assert " ".join(document.text.split()) == read
    assert bool(document.warnings) == ("strike" in typed)


def test_a_line_that_runs_on_past_the_text_strikes_nothing_out(read_as):
    page = together(lines(["Target: 40 units"], x=200), lambda canvas: canvas.line(50, 703, 550, 703))
    assert read_as("a.pdf", drawn(page)).text == "Target: 40 units"


def test_boxes_buttons_and_lists_have_their_state(read_as):
    def fields(canvas):
        form = canvas.acroForm
        form.checkbox(name="yes", x=150, y=698, size=11)
        form.checkbox(name="no", x=220, y=698, size=11, checked=True)
        form.radio(name="post", value="slow", x=72, y=658, size=11)
        form.radio(name="post", value="fast", x=72, y=638, size=11, selected=True)
        form.choice(name="risk", value="2", options=[("Low", "1"), ("Severe", "2")], x=105, y=595, height=16)
        form.listbox(name="site", value="Perth", options=["Leeds", "Perth"], x=105, y=525, height=36)

    labels = [("Encrypted:", 72, 700), ("Yes", 166, 700), ("No", 236, 700), ("Standard", 90, 660)]
    labels += [("Express", 90, 640), ("Risk:", 72, 600), ("Site:", 72, 548)]
    text = read_as("a.pdf", drawn(together(fields, *(lines([label], x, y) for label, x, y in labels)))).text
    words = " ".join(text.replace("|", " ").replace("-", " ").split())
    assert words == "Encrypted: [ ] Yes [x] No [ ] Standard [x] Express Risk: Severe Site: Perth"


@pytest.mark.parametrize(
    ("tick", "answer"),
    [
        (lambda canvas: canvas.lines([(220, 698, 230, 708), (220, 708, 230, 698)]), "[ ] Yes [x] No"),
        (lines(["X"], 222, 700, size=9), "[ ] Yes [x] No"),
        (lines([]), "Yes No"),
    ],
    ids=["crossed", "typed", "neither"],
)
def test_boxes_that_are_only_drawn(read_as, tick, answer):
    labels = together(lines(["Encrypted:"]), lines(["Yes"], 166), lines(["No"], 236))
    page = together(labels, lambda canvas: [canvas.rect(x, 698, 10, 10) for x in (150, 220)], tick)
    assert read_as("a.pdf", drawn(page)).text == f"Encrypted: {answer}"


def test_notes_are_marked_and_say_what_they_are_about(read_as):
    def notes(canvas):
        canvas.highlightAnnotation("Too short?", (70, 697, 170, 711))
        canvas.freeTextAnnotation("Ann Lee", "/Helv 10 Tf", (130, 645, 300, 665))
        canvas.textAnnotation("Ask the roofer.", (400, 500, 420, 520))
        canvas.linkURL("https://example.com", (70, 645, 100, 665))

    page = together(lines(["It takes two weeks."]), lines(["Signed by:"], y=650), notes)
    assert read_as("a.pdf", drawn(page)).text.split("\n\n")[2:] == [
        "Note on “It takes two weeks.”: Too short?",
        "Note on “Signed by:”: Ann Lee",
        "Note: Ask the roofer.",
    ]


def test_a_reviewers_stroke_takes_words_out(read_as):
    document = pypdfium2.PdfDocument(drawn(lines(["Pay 900 650 now."], font="Courier", size=10)))
    page = document[0]
    stroke = pdfium.FPDFPage_CreateAnnot(page, pdfium.FPDF_ANNOT_STRIKEOUT)
    pdfium.FPDFAnnot_AppendAttachmentPoints(stroke, pdfium.FS_QUADPOINTSF(96, 708, 114, 708, 96, 698, 114, 698))
    pdfium.FPDFPage_CloseAnnot(stroke)
    document.save(saved := io.BytesIO())
    document.close()
    assert read_as("a.pdf", saved.getvalue()).text == "Pay 650 now."


@pytest.mark.parametrize(
    ("degrees", "size", "grey", "is_read"),
    [(45, 60, 0.8, False), (-30, 40, 0, False), (60, 10, 0.8, False), (0, 70, 0.85, False), (45, 9, 0, True)],
)
def test_a_watermark_is_left_out_and_a_slanted_label_is_not(read_as, degrees, size, grey, is_read):
    def mark(canvas):
        canvas.setFillGray(grey)
        canvas.translate(100, 665)
        canvas.rotate(degrees)
        lines(["DRAFT COPY"], 0, 0, size=size)(canvas)

    assert read_as("a.pdf", drawn(together(prose(LEAVE), mark))).text == LEAVE + "\n\nDRAFT COPY" * is_read


@pytest.mark.parametrize("count", [38, 39, 80])
@pytest.mark.parametrize("printed_headers", [0, 1])
def test_a_table_of_words_that_runs_over_pages_is_one_table(read_as, count, printed_headers):
    rows = [["Part", "Keeper", "Remark"]]
    rows += [[f"Valve {n}", ["Ann", "Bo"][n % 2], "worn" if n < 9 else ""] for n in range(count)]
    document = read_as("a.pdf", typeset(Table(rows, [120] * 3, repeatRows=printed_headers)))
    assert table_rows(document.text) == rows
    assert "\n\n" not in document.text
    assert document.page_at(document.text.index(f"Valve {count - 1}")) == len(document.pages) > 1


def test_a_table_under_a_header_of_its_own_is_another_table(read_as):
    first = Table([["Part", "Keeper"], *([f"Valve {n}", "Ann"] for n in range(35))], [120, 120])
    second = Table([["Room", "Owner"], ["Hall", "Bo"]], [120, 120], style=[("FONT", (0, 0), (-1, 0), "Helvetica-Bold")])
    assert "| Ann |\n\n| Room | Owner |\n| --- |" in read_as("a.pdf", typeset(first, PageBreak(), second)).text


@pytest.mark.parametrize(
    ("lower", "align", "ruled"),
    [
        (["Sales", "Costs", "Sales", "Costs"], "CENTER", False),
        (["Sales", "Costs", "Sales", "Costs"], "LEFT", False),
        (["Sales", "Costs", "Staff", "Vans"], "CENTER", False),
        (["Sales", "Costs", "Staff", "Vans"], "LEFT", True),
        (["Jan", "Feb", "Mar", "Apr", "May", "Jun"], "CENTER", True),
        (["Min", "Mid", "Max", "Min", "Mid", "Max"], "CENTER", False),
    ],
)
def test_a_header_of_two_rows_is_joined(read_as, lower, align, ruled):
    half = len(lower) // 2
    upper = ["", "North", *[""] * (half - 1), "South", *[""] * (half - 1)]
    body = [[name, *(str(100 + n) for n in range(len(lower)))] for name in ("Leeds", "Perth")]
    spans = [("SPAN", (1, 0), (half, 0)), ("SPAN", (half + 1, 0), (-1, 0)), ("ALIGN", (1, 0), (-1, -1), align)]
    table = Table([upper, ["Depot", *lower], *body], 60, style=spans + GRID * ruled)
    header = [f"{'North' if number < half else 'South'} {label}" for number, label in enumerate(lower)]
    assert table_rows(read_as("a.pdf", typeset(table)).text) == [["Depot", *header], *body]


def test_one_label_over_some_columns_is_joined_too(read_as):
    rows = [["", "Salary", ""], ["Band", "Minimum", "Maximum"], ["B1", "10", "20"], ["B2", "30", "40"]]
    table = Table(rows, 80, style=[("SPAN", (1, 0), (2, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")])
    assert table_rows(read_as("a.pdf", typeset(table)).text)[0] == ["Band", "Salary Minimum", "Salary Maximum"]


@pytest.mark.parametrize(
    ("second", "header"),
    [(["", "(kg)", "(£)"], ["Part", "Weight (kg)", "Price (£)"]), (["Pin", "n/a", "n/a"], ["Part", "Weight", "Price"])],
)
def test_a_row_of_units_is_part_of_the_header(read_as, second, header):
    table = Table([["Part", "Weight", "Price"], second, ["Nut", "4", "8"], ["Bolt", "5", "10"]], 80)
    assert table_rows(read_as("a.pdf", typeset(table)).text)[0] == header


@pytest.mark.parametrize("width", [60, 80, 89, 92, 98])
@pytest.mark.parametrize("ruled", [False, True])
def test_a_long_cell_leaves_each_value_in_its_column(read_as, width, ruled):
    rows = [["Band", "Role", "Minimum", "Maximum"], ["B1", "Clerk", "£27,000", "£35,000"]]
    rows += [["B4", "Head of department", "£72,000", "£95,000"], ["B5", "Chair", "£96,000", "£99,000"]]
    table = Table(rows, [40, width, 55, 55], style=GRID * ruled)
    assert table_rows(read_as("a.pdf", typeset(table)).text) == rows


@pytest.mark.parametrize("alignment", [0, 1])
def test_a_title_that_wraps_is_one_heading(read_as, alignment):
    title = "Annual Report Of The Committee On Harbour Dues And Pilotage 2026"
    style = ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=26, leading=32, alignment=alignment)
    document = read_as("a.pdf", typeset(Paragraph(title, style), paragraph(LEAVE), paragraph(TRAVEL)))
    assert (document.title, document.text.count("#")) == (title, 1)


def test_two_numbered_headings_stay_two(read_as):
    headings = lines(["2. Leave and other kinds of absence from work", "2.1 Annual leave"], y=760, size=16)
    assert read_as("a.pdf", drawn(together(headings, prose(LEAVE)))).text.count("# 2") == 2
