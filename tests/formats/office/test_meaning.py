"""What an office file shows by a font, a field or a merge, and would mean something else without."""

import io
import struct

import docx
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from odf import dc, office, opendocument, style, table, text
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.formats.office.builders import saved, workbook

SAID = "The fee is £450[^2] for 10^5 cells, and was due."
STRUCK = ["Text that is struck out was left out."]
RUNS = [("The fee is £450", ""), ("2", "raised"), (" for 10", ""), ("5", "raised"), (" cells, and was ", "")]
RUNS += [("not ", "struck"), ("due.", "")]


def word_file():
    document = docx.Document()
    paragraph = document.add_paragraph()
    document.styles.add_style("Mark", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    for words, look in RUNS:
        run = paragraph.add_run(words, "Mark" if words == "2" else None)
        run.font.superscript, run.font.strike = words == "5" or None, look == "struck"
    return saved(document)


def slides():
    deck = pptx.Presentation()
    paragraph = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for words, look in RUNS:
        run = paragraph.add_run()
        run.text = words
        run.font._rPr.attrib.update({"raised": {"baseline": "30000"}, "struck": {"strike": "sngStrike"}}.get(look, {}))
    return saved(deck)


def open_paragraph(document):
    for name, look in {"raised": {"textposition": "super 58%"}, "struck": {"textlinethroughstyle": "solid"}}.items():
        named = style.Style(name=name, family="text")
        named.addElement(style.TextProperties(**look))
        document.automaticstyles.addElement(named)
    paragraph = text.P()
    for words, look in RUNS:
        paragraph.addElement(text.Span(text=words, **({"stylename": look} if look else {})))
    return paragraph


def open_text():
    document = opendocument.OpenDocumentText()
    document.text.addElement(open_paragraph(document))
    return saved(document)


def open_sheet():
    document = opendocument.OpenDocumentSpreadsheet()
    parent = document.spreadsheet
    for child in (table.Table(name="A"), table.TableRow(), table.TableCell(), open_paragraph(document)):
        parent.addElement(child)
        parent = child
    return saved(document)


def excel_file():
    fonts = {"raised": InlineFont(vertAlign="superscript"), "struck": InlineFont(strike=True), "": InlineFont()}
    book = workbook([CellRichText([TextBlock(fonts[look], words) for words, look in RUNS])], [900])
    book.active["A2"].font = Font(strike=True)
    return saved(book)


def excel_97_file():
    fonts = {"raised": "escapement superscript", "struck": "struck_out on", "": "bold off"}
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    sheet.write_rich_text(0, 0, [(words, xlwt.easyfont(fonts[look])) for words, look in RUNS])
    sheet.write(1, 0, 900, xlwt.easyxf("font: struck_out on"))
    return saved(book)


def rich_text():
    return rb"{\rtf1\ansi The fee is \'a3450{\super 2} for 10\super 5\nosupersub  cells, and was {\strike not }due.}"


@pytest.mark.parametrize("make", [word_file, slides, open_text, open_sheet, excel_file, excel_97_file, rich_text])
def test_raised_text_stays_apart_and_struck_text_goes(read_as, make):
    document = read_as("a", make())
    assert (document.text.split("\n\n")[-1], document.warnings) == (SAID, STRUCK)


def field(settings):
    begin = f'<w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar>'
    return f'<w:r>{begin}</w:r><w:r><w:instrText>FORM</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'


def control(settings, shown):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent><w:r><w:t>{shown}</w:t></w:r></w:sdtContent></w:sdt>"


ENTRIES = '<w:listEntry w:val="Low"/><w:listEntry w:val="R&amp;D"/>'


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "[x]"),
        (field('<w:checkBox><w:default w:val="1"/></w:checkBox>'), "[x]"),
        (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "[ ]"),
        (field(f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>'), "R&D"),
        (field(f"<w:ddList>{ENTRIES}</w:ddList>"), "Low"),
        (control("", "☒"), "[x]"),
        (control("<w:dropDownList/>", "Severe"), "Severe"),
        (control("<w:showingPlcHdr/><w:dropDownList/>", "Choose an item."), ""),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "[x]"),
        (
            "<w:r><w:ruby><w:rt><w:r><w:t>おおさか</w:t></w:r></w:rt>"
            "<w:rubyBase><w:r><w:t>大阪</w:t></w:r></w:rubyBase></w:ruby></w:r>",
            "大阪",
        ),
    ],
    ids=range(10),
)
def test_fields_and_ruby_in_docx(read_as, xml, shown):
    source = docx.Document()
    source.add_paragraph("Answer: ")._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    assert read_as("a.docx", saved(source)).text == f"Answer: {shown}".strip()


def test_fields_that_are_not_read_are_reported(read_as):
    document = read_as("a.rtf", rb"{\rtf1 Encrypted: {\field{\*\fldinst FORMCHECKBOX}{\fldrslt}} Yes}")
    assert "tick boxes" in document.warnings[0]


def test_a_comment_follows_its_paragraph(read_as):
    word = docx.Document()
    word.add_comment(word.add_paragraph("Prices rise ").add_run("yearly."), "Cap it.", author="Ann Lee")
    word.add_paragraph("Pay soon.")

    writer = opendocument.OpenDocumentText()
    paragraph, comment = text.P(text="Prices rise "), office.Annotation(name="c")
    comment.addElement(dc.Creator(text="Ann Lee"))
    comment.addElement(text.P(text="Cap it."))
    paragraph.addElement(comment)
    paragraph.addText("yearly.")
    paragraph.addElement(office.AnnotationEnd(name="c"))
    writer.text.addElement(paragraph)
    writer.text.addElement(text.P(text="Pay soon."))

    for source in (word, writer):
        document = read_as("a", saved(source))
        assert document.text == "Prices rise yearly.\n\nNote by Ann Lee on “yearly.”: Cap it.\n\nPay soon."
        assert not document.warnings


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("a.html", b"<ul><li>It warmed.</ul>", "- It warmed.\n\n"),
        ("a.rtf", rb"{\rtf1 It warmed.}", "It warmed.\n\n"),
        ("a.bin", bytes(range(256)), ""),
    ],
    ids=["html", "rtf", "binary"],
)
def test_a_file_that_is_inserted_in_docx_is_read_in_its_place(read_as, name, content, shown):
    source = docx.Document()
    first, _ = source.add_paragraph("Before."), source.add_paragraph("After.")
    part = Part(PackURI(f"/word/{name}"), "application/octet-stream", content, source.part.package)
    key = source.part.relate_to(part, "http://schemas.openxmlformats.org/officeDocument/2006/relationships/aFChunk")
    first._p.addnext(parse_xml(f'<w:altChunk {nsdecls("w", "r")} r:id="{key}"/>'))
    document = read_as("a.docx", saved(source))
    assert document.text == f"Before.\n\n{shown}After."
    assert bool(document.warnings) == (not shown)


def test_a_docx_table_with_a_title_and_a_header_of_two_rows(read_as):
    source = docx.Document()
    grid = source.add_table(4, 3)
    for words, (first, last) in {
        "Depots": ((0, 0), (0, 2)),
        "Site": ((1, 0), (2, 0)),
        "2025": ((1, 1), (1, 2)),
    }.items():
        grid.cell(*first).merge(grid.cell(*last)).text = words
    for place, words in {(2, 1): "Plan", (2, 2): "Cost", (3, 0): "Oslo", (3, 1): "1", (3, 2): "2"}.items():
        grid.cell(*place).text = words
    expected = "Depots\n\n| Site | 2025 Plan | 2025 Cost |\n| --- | --- | --- |\n| Oslo | 1 | 2 |"
    assert read_as("a.docx", saved(source)).text == expected


def test_a_text_box_in_xls(read_as):
    def record(kind, body):
        return struct.pack("<HH", kind, len(body)) + body

    words = "Prices in €, without tax"
    box = record(0x5D, struct.pack("<4H14x4x", 0x15, 18, 6, 1)) + record(0x1B6, struct.pack("<10xHH4x", len(words), 16))
    box += record(0x3C, b"\1" + words[:12].encode("utf-16-le")) + record(0x3C, b"\0" + words[12:].encode())
    box += record(0x3C, struct.pack("<8xH6x", len(words)))
    book = xlwt.Workbook()
    book.add_sheet("A").write(0, 0, "First")
    book.add_sheet("B").write(0, 0, "Second")
    stream = book.get_biff_data()
    xlwt.CompoundDoc.XlsDoc().save(file := io.BytesIO(), stream[:-4] + box + stream[-4:])  # before the last sheet's end
    assert read_as("a.xls", file.getvalue()).text == f"## A\n\nFirst\n\n## B\n\nSecond\n\n{words}"
