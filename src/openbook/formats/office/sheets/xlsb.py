"""Reads the cells of a binary Excel file through anydoc, which applies their number formats."""

from collections.abc import Iterator

from openbook.formats.office.conversion import check_size, convert
from openbook.formats.office.limits import CellBudget
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.sheets.sheet import Sheet
from openbook.formats.office.writer import Writer


def sheets(file: OfficeFile, budget: CellBudget) -> Iterator[Sheet]:
    check_size(file.package)
    document = convert(file)
    writer = Writer(document, file.options)
    warnings = ["Any hidden sheets, rows and columns of an XLSB file are left out. Save it as XLSX to have them read."]
    name = "Sheet"  # anydoc does not name a lone sheet
    for block in document.blocks:
        if table := block.table:
            sheet = Sheet(name, budget, warnings=warnings)
            for number, row in enumerate(writer.rows(table)):
                sheet.add_row(number, enumerate(row))
            yield sheet
            warnings = []
        elif block.kind == "heading":
            name = writer.blocks([block]).partition(" ")[2]
