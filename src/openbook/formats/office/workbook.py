"""Reads XLSX, XLSM, XLSB, XLS and ODS: every sheet under its name, with values as the user sees them."""

from collections.abc import Iterator

from openbook.formats.content import Content
from openbook.formats.office.conversion import embedded_file_warnings
from openbook.formats.office.opening import OfficeFile, open_file
from openbook.formats.office.properties import stored_title
from openbook.formats.office.refusals import CellBudget
from openbook.formats.office.sheets import ods, xls, xlsb, xlsx
from openbook.formats.office.sheets.layout import markdown_of
from openbook.formats.office.sheets.sheet import Sheet
from openbook.formats.options import ReadOptions


def parse(data: bytes, options: ReadOptions) -> Content:
    return content_of(open_file(data, options))


def content_of(file: OfficeFile) -> Content:
    sections, warnings = [], embedded_file_warnings(file)
    for sheet in _sheets(file, CellBudget(file.options)):
        if text := markdown_of(sheet):
            heading = " ".join(sheet.name.split()) + (" (hidden)" if sheet.hidden else "")
            sections.append(f"## {heading}\n\n{text}")
        warnings += sheet.warnings
    return Content("\n\n".join(sections), stored_title(file), warnings=list(dict.fromkeys(warnings)))


def _sheets(file: OfficeFile, budget: CellBudget) -> Iterator[Sheet]:
    if not file.package:
        return xls.sheets(file.data, budget)
    if file.format == "ods":
        return ods.sheets(file.package, budget)
    if file.package.main_part.endswith(".bin"):
        return xlsb.sheets(file, budget)
    return xlsx.sheets(file.package, budget)
