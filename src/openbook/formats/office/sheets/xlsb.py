"""Reads the cells of a binary Excel file through anydoc, which applies their number formats."""

import re
from collections.abc import Iterator

from openbook.formats.office.conversion import check_size, convert
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.refusals import CellBudget
from openbook.formats.office.sheets.sheet import Sheet
from openbook.formats.office.writer import Writer

# A BrtBundleSh record, up to the length of the name: type, size, "visible", number and relationship id.
_VISIBLE_SHEET = re.compile(rb"\x9c\x01[\x80-\xff]?.\0{4}.{4}.\0{3}(?:\w\0)+(.)\0{3}", re.DOTALL)


def sheets(file: OfficeFile, budget: CellBudget) -> Iterator[Sheet]:
    check_size(file.package)
    document = convert(file)
    writer = Writer(document, file.options)
    warnings = ["Any hidden sheets, rows and columns of an XLSB file are left out. Save it as XLSX to have them read."]
    name = _first_name(file.zip.read(file.zip.main_part))  # anydoc does not name a lone sheet
    for block in document.blocks:
        if table := block.table:
            sheet = Sheet(name, budget, warnings=warnings)
            for number, row in enumerate(writer.rows(table)):
                sheet.add_row(number, enumerate(row))
            yield sheet
            warnings = []
        elif block.kind == "heading":
            name = writer.blocks([block]).partition(" ")[2]


def _first_name(workbook: bytes) -> str:
    found = _VISIBLE_SHEET.search(workbook)
    return workbook[found.end() :][: 2 * ord(found[1])].decode("utf-16-le", "replace") if found else "Sheet"
