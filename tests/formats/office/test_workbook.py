import struct
from datetime import date, datetime, time, timedelta

import pytest
import xlwt
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.formats.office.builders import open_document, saved, workbook, zipped

SHOWN = [
    (2022, "General", "2022"),
    (0.1 + 0.2, "General", "0.3"),
    (4006381333931, "General", "4006381333931"),
    (0.00001, "General", "0.00001"),
    (0.125, "0.0%", "12.5%"),
    (0.025, "0%", "3%"),
    (2.675, "0.00", "2.68"),
    (-0.001, "0.00", "0.00"),
    (0.5, "#,##0.00", "0.50"),
    (1234567.891, "#,##0.00", "1,234,567.89"),
    (1234567, '#,##0.0,,"M"', "1.2M"),
    (-1599.99, '"$"#,##0.00;[Red]\\("$"#,##0.00\\)', "($1,599.99)"),
    (-5, "0.00;[Red]0.00", "-5.00"),
    (-5, "$0", "-$5"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,234.50"),
    (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$-"),
    (42, "00000", "00042"),
    (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
    (3.5, '0.0 "days"', "3.5 days"),
    (3, 'General" kg"', "3 kg"),
    (7, ";;;", "7"),
    (198_000_000, "0.00E+00", "1.98E+08"),
    (0.00012, "0.0E+00", "1.2E-04"),
    (2.5, "# ?/?", "2 1/2"),
    (date(2026, 3, 1), "mm-dd-yy", "2026-03-01"),
    (date(2026, 3, 1), "dd/mm/yyyy", "01/03/2026"),
    (date(2026, 3, 1), "dd.mm.yyyy;@", "01.03.2026"),
    (date(2026, 3, 1), "[$-409]dddd, mmmm d, yyyy", "Sunday, March 1, 2026"),
    (datetime(2026, 3, 1, 9, 5), "yyyy-mm-dd hh:mm:ss", "2026-03-01 09:05:00"),
    (time(18, 15), "h:mm AM/PM", "6:15 PM"),
    (timedelta(hours=36, minutes=30), "[h]:mm", "36:30"),
    (timedelta(seconds=83.4), "mm:ss.0", "01:23.4"),
    (1e12, "yyyy", "1000000000000"),
    (True, "General", "TRUE"),
]


@pytest.mark.parametrize(("value", "code", "expected"), SHOWN)
def test_a_value_is_read_as_it_is_shown(read_as, value, code, expected):
    book = workbook([value])
    book.active["A1"].number_format = code
    assert read_as("one.xlsx", saved(book)).text == f"## Sheet\n\n{expected}"


def test_dates_that_count_from_1904(read_as):
    book = workbook([date(2026, 3, 1)])
    book.epoch = CALENDAR_MAC_1904
    assert "2026-03-01" in read_as("mac.xlsx", saved(book)).text


def test_hidden_sheets_filtered_rows_and_notes_are_read(read_as):
    book = workbook(["Item", "Stock"], ["Bolt", 4], ["Nut", "=B2*2"])
    book.active.row_dimensions[2].hidden = True
    book.active["B2"].comment = Comment("Counted twice", "Ann")
    book.create_sheet("Empty")
    book.create_sheet("Rates").append(["VAT"])
    book["Rates"].sheet_state = "hidden"
    document = read_as("stock.xlsx", saved(book))
    assert document.text == (
        "## Sheet\n\n| Item | Stock |\n| --- | --- |\n| Bolt | 4 |\n| Nut | =B2*2 |\n\n"
        "Note on B2 (4): Counted twice\n\n## Rates (hidden)\n\nVAT"
    )
    assert "no saved result" in document.warnings[0]


def test_tables_are_found_under_titles_and_one_below_another(read_as):
    rows = [
        ["Sales"],
        ["Owner:", "Ann"],
        [],
        ["Town", "Plan", "Sold"],
        ["Oslo", 1, 2],
        [],
        ["Rome", 3, 4],
        ["Bern", 5, 6],
    ]
    rows += [[], ["Costs"], ["Item", "Cost"], ["Rent", 9]]
    assert read_as("sales.xlsx", saved(workbook(*rows))).text == (
        "## Sheet\n\nSales\n\nOwner: Ann\n\n"
        "| Town | Plan | Sold |\n| --- | --- | --- |\n| Oslo | 1 | 2 |\n| Rome | 3 | 4 |\n| Bern | 5 | 6 |\n\n"
        "Costs\n\n| Item | Cost |\n| --- | --- |\n| Rent | 9 |"
    )


def test_merged_labels_reach_every_row_and_column_they_cover(read_as):
    book = workbook(["Town", 2025], [None, "Plan", "Sold"], ["Oslo", 1, 2], [None, 3, 4])
    for cells in ("A1:A2", "B1:C1", "A3:A4"):
        book.active.merge_cells(cells)
    assert read_as("sales.xlsx", saved(book)).text.endswith(
        "| Town | 2025 Plan | 2025 Sold |\n| --- | --- | --- |\n| Oslo | 1 | 2 |\n| Oslo | 3 | 4 |"
    )


def test_one_far_cell_costs_nothing(read_as):
    book = workbook(["Item", "Stock"], ["Bolt", 4])
    book.active["XFD1048576"] = "stray"
    text = read_as("sparse.xlsx", saved(book)).text
    assert "stray" in text
    assert len(text) < 200


def test_xls(read_as):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rates")
    for column, (label, value, code) in enumerate([("From", date(2026, 3, 1), "M/D/YY"), ("VAT", 0.19, "0%")]):
        sheet.write(0, column, label)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=code))
    assert read_as("rates.xls", saved(book)).text == "## Rates\n\n| From | VAT |\n| --- | --- |\n| 2026-03-01 | 19% |"


def test_xlsb(read_as):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def link(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" '
            f'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    cells = record(6, bytes(8) + wide("Bolts")) + record(5, struct.pack("<IId", 1, 0, 4.5))
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link("worksheet", "sheet.bin"),
        "xl/workbook.bin": record(131) + record(156, bytes(8) + wide("a") + wide("Stock")) + record(132),
        "xl/sheet.bin": record(145) + record(0, bytes(25)) + cells + record(146),
    }
    assert read_as("stock.xlsb", zipped(parts)).text == "## Stock\n\n| Bolts | 4.5 |\n| --- | --- |"


def test_ods_shows_stored_text_and_skips_repeated_emptiness(read_as):
    def cell(text, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    padding = '<table:table-cell table:number-columns-repeated="16000"/>'
    share = cell("12,5<text:s/>%", 'office:value="0.125" table:number-columns-repeated="2"')
    body = (
        f'<table:table table:name="Shares"><table:table-row>{cell("Ann")}{cell("Bo")}{padding}</table:table-row>'
        f"<table:table-row>{share}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="1048000">{padding}</table:table-row></table:table>'
    )
    text = read_as("shares.ods", open_document("spreadsheet", body)).text
    assert text == "## Shares\n\n| Ann | Bo |\n| --- | --- |\n| 12,5 % | 12,5 % |"
