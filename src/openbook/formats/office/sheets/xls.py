"""Reads the cells of an Excel 95-2003 file through xlrd, which gives their number formats."""

import io
from collections.abc import Iterator
from itertools import pairwise

import xlrd

from openbook.formats.office.refusals import CellBudget, cannot_unlock, damaged
from openbook.formats.office.sheets.numbers import BUILT_IN, format_number
from openbook.formats.office.sheets.rich_text import Run
from openbook.formats.office.sheets.sheet import Merge, Sheet
from openbook.formats.office.sheets.xls_boxes import text_boxes
from openbook.formats.raised import LOWER, RAISE

_POSITIONS = {1: RAISE, 2: LOWER}
_LOCAL_DATES = (14, 22)  # shown in the order of the user's country, whatever the file says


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
        boxes = dict(enumerate(text_boxes(data)))
        for index in range(book.nsheets):
            sheet = _sheet(book.sheet_by_index(index), dict(enumerate(codes)), bool(book.datemode), budget)
            sheet.notes += filter(None, boxes.get(index, []))
            yield sheet
            book.unload_sheet(index)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise (cannot_unlock() if "encrypted" in str(error) else damaged(error)) from error


def _format(book: xlrd.Book, format_id: int) -> str:
    stated = (
        book.format_map[format_id].format_str
        if format_id in book.format_map and format_id not in _LOCAL_DATES
        else None
    )
    return stated or BUILT_IN.get(format_id, "")


def _sheet(source: xlrd.sheet.Sheet, codes: dict[int, str], from_1904: bool, budget: CellBudget) -> Sheet:
    def text(cell: xlrd.sheet.Cell) -> str:
        match cell.ctype:
            case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
                return format_number(cell.value, codes.get(cell.xf_index, ""), from_1904)
            case xlrd.XL_CELL_BOOLEAN:
                return "TRUE" if cell.value else "FALSE"
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        return str(cell.value)

    def shown(row: int, column: int) -> str:
        cell = source.cell(row, column)
        runs = source.rich_text_runlist_map.get((row, column), [])
        if not runs and cell.xf_index not in struck:
            return text(cell)
        return sheet.text_of(_runs(text(cell), runs, fonts), is_cell_struck=cell.xf_index in struck)

    fonts = dict(enumerate(source.book.font_list))
    struck_fonts = {index for index, font in fonts.items() if font.struck_out}
    struck = {index for index, style in enumerate(source.book.xf_list) if style.font_index in struck_fonts}
    sheet = Sheet(source.name, budget, hidden=bool(source.visibility))
    for number in range(source.nrows):
        filled = (column for column, value in enumerate(source.row_values(number)) if value != "")
        sheet.add_row(number, ((column, shown(number, column)) for column in filled))
    sheet.merges = [Merge(range(top, end), range(left, stop)) for top, end, left, stop in source.merged_cells]
    for (row, column), note in source.cell_note_map.items():
        sheet.add_comment(row, column, note.text)
    return sheet


def _runs(text: str, changes: list[tuple[int, int]], fonts: dict[int, xlrd.formatting.Font]) -> Iterator[Run]:
    """Cuts a cell's text at each offset where its font changes."""
    for (start, index), (end, _) in pairwise([(0, -1), *changes, (len(text), -1)]):
        if font := fonts.get(index):
            yield Run(text[start:end], bool(font.struck_out), _POSITIONS.get(font.escapement, ""))
        else:
            yield Run(text[start:end])
