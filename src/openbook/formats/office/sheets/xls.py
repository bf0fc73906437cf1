"""Reads the cells of an Excel 95-2003 file through xlrd, which gives their number formats."""

import io
from collections.abc import Iterator

import xlrd

from openbook.formats.office.refusals import CellBudget, damaged, locked_for_good
from openbook.formats.office.sheets.numbers import BUILT_IN, shown
from openbook.formats.office.sheets.sheet import Merge, Sheet

_LOCAL_DATES = (14, 22)  # shown in the order of the reader's country, whatever the file says


def sheets(data: bytes, budget: CellBudget) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),  # it would print to stdout
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # a check that the exports of several libraries fail, harmlessly
        )
        codes = [_format(book, style.format_key) for style in book.xf_list]
        for place in range(book.nsheets):
            yield _sheet(book.sheet_by_index(place), dict(enumerate(codes)), bool(book.datemode), budget)
            book.unload_sheet(place)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise (locked_for_good() if "encrypted" in str(error) else damaged(error)) from error


def _format(book: xlrd.Book, key: int) -> str:
    stated = book.format_map[key].format_str if key in book.format_map and key not in _LOCAL_DATES else None
    return stated or BUILT_IN.get(key, "")


def _sheet(source: xlrd.sheet.Sheet, codes: dict[int, str], from_1904: bool, budget: CellBudget) -> Sheet:
    def text(cell: xlrd.sheet.Cell) -> str:
        match cell.ctype:
            case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
                return shown(cell.value, codes.get(cell.xf_index, ""), from_1904)
            case xlrd.XL_CELL_BOOLEAN:
                return "TRUE" if cell.value else "FALSE"
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        return str(cell.value)

    sheet = Sheet(source.name, budget, hidden=bool(source.visibility))
    for number in range(source.nrows):
        filled = (column for column, value in enumerate(source.row_values(number)) if value != "")
        sheet.add_row(number, ((column, text(source.cell(number, column))) for column in filled))
    sheet.merges = [Merge(range(top, end), range(left, stop)) for top, end, left, stop in source.merged_cells]
    for (row, column), note in source.cell_note_map.items():
        sheet.add_comment(row, column, note.text)
    return sheet
