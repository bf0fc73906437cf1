import struct

import pptx
import pytest

from openbook.errors import ReadError
from tests.formats.office.builders import compound_file, edited, open_document, saved


@pytest.fixture(scope="module")
def deck():
    source = pptx.Presentation()
    first, _, third = (source.slides.add_slide(source.slide_layouts[layout]) for layout in (1, 6, 6))
    first.shapes.title.text = "Roadmap"
    first.placeholders[1].text = "Ship it"
    first.notes_slide.notes_text_frame.text = "Pause here"
    third.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    table = third.shapes.add_table(2, 2, 0, 20, 99, 99).table
    for cell, text in zip(table.iter_cells(), ("Team", "Size", "Red", "4"), strict=True):
        cell.text = text
    return saved(source)


def pages_of(document, *phrases):
    return [document.page_at(document.text.index(phrase)) for phrase in phrases]


def test_each_slide_is_a_page(read_as, deck):
    document = read_as("plan.pptx", deck)
    assert pages_of(document, "## Roadmap", "- Ship it", "> Pause here", "In a group", "| Red | 4 |") == [1, 1, 1, 3, 3]
    assert document.title == "Roadmap"
    assert document.warnings == ["These slides have no text, and pictures are not read: 2."]


def test_a_damaged_slide_is_named_and_the_rest_keep_their_numbers(read_as, deck):
    document = read_as("plan.pptx", edited(deck, "ppt/slides/slide1.xml", lambda _: b"\0\0"))
    assert pages_of(document, "In a group") == [3]
    assert "not read: 1." in document.warnings[0]


def test_too_many_slides(read_as, deck):
    with pytest.raises(ReadError, match="max_pages"):
        read_as("plan.pptx", deck, max_pages=2)


def test_odp_slides_are_pages(read_as):
    slide = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"
    document = read_as("talk.odp", open_document("presentation", f"{slide}<draw:page/>{slide}".format("One", "Three")))
    assert document.text == "One\n\nThree"
    assert pages_of(document, "One", "Three") == [1, 3]


def test_ppt_has_text_but_no_slide_numbers(read_as):
    records = struct.pack("<HHII", 0, 0x0F9F, 4, 4) + struct.pack("<HHI", 0, 0x0FA8, 5) + b"Hello"
    document = read_as("old.ppt", compound_file({"PowerPoint Document": records}))
    assert (document.text, document.page_at(0)) == ("Hello", None)
    assert "PPTX" in document.warnings[0]
