import io

import docx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from openbook.errors import ReadError, UnsupportedFileError
from tests.formats.office.builders import compound_file, edited, open_document, saved, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"
XLSX = saved(workbook(["Item", "Stock"], ["Bolt", 4]))
DOCX = saved(docx.Document())


@pytest.mark.parametrize("name", ["stock.docx", "stock.XLS", "stock.csv", "stock"])
def test_content_outranks_the_extension(read_as, name):
    assert "| Bolt | 4 |" in read_as(name, XLSX).text


def test_a_locked_file_opens_with_its_password(read_as):
    locked = io.BytesIO()
    OOXMLFile(io.BytesIO(XLSX)).encrypt("sesame", locked)
    with pytest.raises(ReadError, match=r"stock\.xlsx is locked\. Give its password"):
        read_as("stock.xlsx", locked.getvalue())
    with pytest.raises(ReadError, match="password is wrong"):
        read_as("stock.xlsx", locked.getvalue(), password="barley")
    assert "Bolt" in read_as("stock.xlsx", locked.getvalue(), password="sesame").text


def test_a_locked_open_document_says_so(read_as):
    manifest = b"<manifest><file-entry><encryption-data/></file-entry></manifest>"
    with pytest.raises(ReadError, match="password"):
        read_as("a.odt", edited(open_document("text", ""), "META-INF/manifest.xml", lambda _: manifest))


@pytest.mark.parametrize("data", [zipped({"a.txt": "hello"}), compound_file({"Other": b"hello"}), DOCX], ids=len)
def test_other_archives_and_blank_documents_are_skipped(read_as, data):
    with pytest.raises(UnsupportedFileError):
        read_as("a.docx", data)


@pytest.mark.parametrize(
    "data",
    [XLSX[:900], edited(XLSX, SHEET, lambda xml: xml[:-40]), compound_file({"Workbook": b"x"})[:600], b"\1\2\3" * 99],
    ids=len,
)
def test_damage_is_a_failure(read_as, data):
    with pytest.raises(ReadError, match=r"a\.xlsx is damaged") as refusal:
        read_as("a.xlsx", data)
    assert not isinstance(refusal.value, UnsupportedFileError)


def repeated_cell(rows, columns):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>x</text:p></table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return open_document("spreadsheet", f"<table:table>{row}</table:table>")


def nested(depth):
    return edited(
        XLSX, SHEET, lambda xml: xml.replace(b"<sheetData>", b"<a>" * depth + b"</a>" * depth + b"<sheetData>")
    )


@pytest.mark.parametrize(
    ("name", "data", "limits", "setting"),
    [
        ("a.docx", edited(DOCX, "word/document.xml", lambda xml: xml + b" " * 3_000_000), {"max_unpacked_mb": 2}, None),
        ("a.xlsx", XLSX, {"max_cells": 3}, None),
        ("a.csv", "a,b\n1,2\n", {"max_cells": 3}, None),
        ("diagonal.csv", "\n".join("," * row + "1,2" for row in range(50)), {"max_cells": 1000}, None),
        ("a.ods", repeated_cell(10**9, 1), {}, "max_cells"),
        ("a.ods", repeated_cell(1, 10**12), {}, "max_cells"),
        ("a.xlsx", nested(2000), {}, "max_nesting"),
        ("a.rtf", "{\\rtf1 " + "{" * 2000 + "x" + "}" * 2001, {}, "max_nesting"),
        ("a.odt", open_document("text", "<text:section>" * 2000 + "</text:section>" * 2000), {}, "max_nesting"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_past_a_limit_names_the_setting(read_as, name, data, limits, setting):
    with pytest.raises(ReadError, match=setting or next(iter(limits))):
        read_as(name, data, **limits)


def test_an_external_entity_is_not_fetched(read_as, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("PRIVATE")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{other.as_uri()}">]>'.encode()
    with pytest.raises(ReadError, match="damaged"):
        read_as("a.xlsx", edited(XLSX, SHEET, lambda xml: doctype + xml.replace(b"<v>4", b"<v>&e;")))
    odt = edited(open_document("text", "<text:p>Say &e;</text:p>"), "content.xml", lambda xml: doctype + xml)
    assert "PRIVATE" not in read_as("a.odt", odt).text
