import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.formats.office.builders import edited, open_document, saved, word_97, zipped


def test_docx_keeps_headings_lists_and_tables(read_as):
    source = docx.Document()
    source.add_heading("Leave", 1)
    source.add_paragraph("Costs $5 * 2_000 [net]")
    source.add_paragraph("Ask first", "List Number")
    source.add_paragraph("Then go", "List Number")
    table = source.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0))
    for (row, column), text in {
        (0, 0): "Site",
        (0, 1): "Days",
        (1, 0): "Oslo",
        (1, 1): "25\n30",
        (2, 1): "a|b",
    }.items():
        table.cell(row, column).text = text
    document = read_as("leave.docx", saved(source))
    assert document.text == (
        "# Leave\n\nCosts $5 * 2_000 [net]\n\n1. Ask first\n2. Then go\n\n"
        "| Site | Days |\n| --- | --- |\n| Oslo | 25 30 |\n| Oslo | a\\|b |"
    )
    assert (document.title, document.warnings) == ("Leave", [])
    assert "date" not in document.metadata


def test_docx_title_and_the_date_in_its_header(read_as):
    source = docx.Document()
    source.core_properties.title = "The template's title"
    source.add_heading("Travel policy", 0)
    source.sections[0].header.paragraphs[0].text = "Effective date: 1 March 2026"
    source.sections[0].footer.paragraphs[0].text = "Page 1 of 3"
    document = read_as("policy.docx", saved(source))
    assert (document.title, document.metadata["date"]) == ("Travel policy", "2026-03-01")
    assert document.text.endswith("Travel policy\n\nEffective date: 1 March 2026")


def test_docx_leaves_out_deletions_and_says_what_else_it_left(read_as):
    source = docx.Document()
    paragraph = source.add_paragraph("The limit is ")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>50</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>75</w:t></w:r></w:ins>"))
    document = read_as("limit.docx", edited(saved(source), "word/embeddings/oleObject1.bin", lambda _: b"x"))
    assert document.text == "The limit is 75"
    assert "oleObject1.bin" in document.warnings[0]


def test_doc_has_text_boxes_and_no_deletions(read_as):
    data = word_97("The limit is fifty 75 €.\r", "fifty ", "Acme \x13 PAGE \x14\x15\r", "Ask Zoë\r")
    assert read_as("limit.doc", data).text == "The limit is 75 €.\n\nAsk Zoë\n\nAcme"


def test_rtf_has_notes_and_headers_and_no_deletions(read_as):
    document = read_as(
        "menu.rtf",
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\info{\title Caf\'e9}}{\header Issued: 2026-01-05\par}"
        rb"Tea is {\deleted\b f\'fcnf \u8364?}\deleted six \deleted0 free{\footnote On Mondays.}\par}",
    )
    assert document.text == "Tea is free[^1]\n\n[^1]: On Mondays.\n\nIssued: 2026-01-05"
    assert (document.title, document.metadata["date"]) == ("Café", "2026-01-05")


def test_odt_has_frames_and_shapes_and_comments_and_no_deletions(read_as):
    body = (
        "<text:tracked-changes><text:changed-region><text:deletion><text:p>Gone</text:p></text:deletion>"
        "</text:changed-region></text:tracked-changes>"
        "<draw:frame><draw:text-box><text:p>On the page</text:p></draw:text-box></draw:frame>"
        "<text:p>Body<office:annotation><text:p>Really?</text:p></office:annotation> text"
        "<draw:frame><draw:text-box><text:p>In a box</text:p></draw:text-box></draw:frame>"
        "<draw:g><draw:rect/><draw:custom-shape><text:p>In a shape</text:p></draw:custom-shape></draw:g></text:p>"
    )
    document = read_as("flyer.odt", open_document("text", body))
    assert document.text == "On the page\n\nBody text\n\nNote: Really?\n\nIn a box\n\nIn a shape"


@pytest.mark.parametrize(("marker", "expected"), [("a", "- d. Pay"), ("I", "- IV. Pay"), ("1", "4. Pay")])
def test_epub_keeps_its_title_date_and_list_labels(read_as, marker, expected):
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<metadata><dc:title>Rules</dc:title><dc:date>2019-05-02T10:00:00Z</dc:date></metadata>"
        '<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><ol type="{marker}" start="4"><li>Pay</li></ol>'
        "</body></html>",
    }
    document = read_as("book.epub", zipped(book))
    assert (document.title, document.metadata["date"]) == ("Rules", "2019-05-02")
    assert document.text.endswith(expected)
