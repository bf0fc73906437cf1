"""Streams the cells of an XLSX file.

calamine gives no number formats and allocates the whole rectangle around a sheet's cells. anydoc drops hidden and
filtered rows, and stops at about 600,000 cells.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element

from openbook.formats.office.package import Package, local, relationship_id, run_text
from openbook.formats.office.refusals import CellBudget
from openbook.formats.office.sheets.numbers import BUILT_IN, format_number
from openbook.formats.office.sheets.rich_text import Run
from openbook.formats.office.sheets.sheet import Merge, Sheet
from openbook.formats.raised import LOWER, RAISE

_String = str | list[Run]
"""Plain text, or runs with fonts of their own."""

_POSITIONS = {"superscript": RAISE, "subscript": LOWER}
_ADDRESS = re.compile(r"([A-Z]{1,3})\$?(\d+)")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@dataclass(frozen=True)
class _Workbook:
    strings: list[_String]
    formats: dict[str, str]
    """The number format of each style."""
    struck: set[str]
    """The styles whose font is struck out."""
    from_1904: bool


def sheets(package: Package, budget: CellBudget) -> Iterator[Sheet]:
    main = package.main_part
    links = package.links(main)
    strings: list[_String] = []
    for part in package.linked(main, "sharedStrings"):
        strings += map(_string, package.find(part, "si"))
    formats: dict[str, str] = {}
    struck: set[str] = set()
    for part in package.linked(main, "styles"):
        formats |= _formats(package, part)
        struck |= _struck_styles(package, part)
    from_1904 = any(settings.get("date1904") in ("1", "true") for settings in package.find(main, "workbookPr"))
    workbook = _Workbook(strings, formats, struck, from_1904)
    for name, entry in package.elements(main, "sheet"):
        sheet = Sheet(entry.get("name", name), budget, hidden=entry.get("state", "visible") != "visible")
        link = links.get(relationship_id(entry))
        if link and link.part in package:
            _read_cells(package, link.part, workbook, sheet)
            _read_notes(package, link.part, sheet)
        else:
            sheet.warnings.append(f"The sheet {sheet.name} is missing from the file, and was not read.")
        yield sheet


def _formats(package: Package, part: str) -> dict[str, str]:
    codes = BUILT_IN | {
        int(code.get("numFmtId", 0)): code.get("formatCode", "")
        for group in package.find(part, "numFmts")
        for code in group
    }
    styles = (style for group in package.find(part, "cellXfs") for style in group)
    return {str(index): codes.get(int(style.get("numFmtId", 0)), "") for index, style in enumerate(styles)}


def _struck_styles(package: Package, part: str) -> set[str]:
    fonts = [_is_struck(font) for group in package.find(part, "fonts") for font in group]
    struck = {str(index) for index, is_struck in enumerate(fonts) if is_struck}
    styles = (style for group in package.find(part, "cellXfs") for style in group) if struck else ()
    return {str(index) for index, style in enumerate(styles) if style.get("fontId") in struck}


def _is_struck(font: Element) -> bool:
    return any(local(node.tag) == "strike" and node.get("val") not in ("0", "false") for node in font)


def _read_cells(package: Package, part: str, workbook: _Workbook, sheet: Sheet) -> None:
    package.check_cells(part, b"</v>", b"</is>")
    number, uncalculated = -1, 0
    for name, element in package.elements(part, "row", "mergeCell"):
        if name == "mergeCell":
            corners = _addresses(element.get("ref", ""))
            if len(corners) == 2:
                (top, left), (bottom, right) = corners
                sheet.merges.append(Merge(range(top, bottom + 1), range(left, right + 1)))
            continue
        number = int(element.get("r", number + 2)) - 1
        namespace = element.tag.removesuffix("row")
        cells: list[tuple[int, str]] = []
        column = -1
        for cell in element:
            address = cell.get("r")
            column = _column(address.rstrip("0123456789")) if address else column + 1
            if cell.get("t") == "inlineStr":
                cells += (
                    (column, _shown(_string(item), cell, workbook, sheet)) for item in cell.findall(f"{namespace}is")
                )
            elif value := cell.findtext(f"{namespace}v"):
                cells.append((column, _shown(_value(cell, value, workbook), cell, workbook, sheet)))
            elif (formula := cell.findtext(f"{namespace}f")) is not None and cell.get("t") != "str":
                cells.append((column, formula and f"={formula}"))
                uncalculated += 1
        sheet.add_row(number, cells)
    if uncalculated:
        sheet.warnings.append(
            f"The sheet {sheet.name} has formulas with no saved result ({uncalculated:,}), so their values are missing."
            " Open the file in a spreadsheet program, and save it."
        )


def _shown(value: _String, cell: Element, workbook: _Workbook, sheet: Sheet) -> str:
    is_struck = bool(workbook.struck) and cell.get("s", "0") in workbook.struck
    if isinstance(value, str) and not is_struck:
        return value
    return sheet.text_of([Run(value)] if isinstance(value, str) else value, is_cell_struck=is_struck)


def _value(cell: Element, value: str, workbook: _Workbook) -> _String:
    match cell.get("t", "n"):
        case "s":
            return workbook.strings[int(value)]
        case "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        case "d":
            return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
        case "n":
            try:
                number = float(value)
            except ValueError:
                return value
            return format_number(number, workbook.formats.get(cell.get("s", "0"), ""), workbook.from_1904)
    return _unescaped(value)


def _read_notes(package: Package, part: str, sheet: Sheet) -> None:
    for link in package.links(part).values():
        if link.relation == "comments":
            for comment in package.find(link.part, "comment"):
                for row, column in _addresses(comment.get("ref", ""))[:1]:
                    sheet.add_comment(row, column, run_text(comment))
        elif link.relation == "drawing":
            sheet.notes += dict.fromkeys(filter(None, map(run_text, package.find(link.part, "txBody"))))


def _string(item: Element) -> _String:
    """The text of a string item, without rPh, the pronunciation that Japanese Excel keeps beside it."""
    if len(item) == 1 and local(item[0].tag) == "t":
        return _unescaped(item[0].text or "")
    return [_run(child) for child in item if local(child.tag) in ("r", "t")]


def _run(run: Element) -> Run:
    text = _unescaped("".join(node.text or "" for node in run.iter() if local(node.tag) == "t"))
    font = next((child for child in run if local(child.tag) == "rPr"), None)
    if font is None:
        return Run(text)
    position = next((node.get("val", "") for node in font if local(node.tag) == "vertAlign"), "")
    return Run(text, _is_struck(font), _POSITIONS.get(position, ""))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: max(chr(int(escape[1], 16)), " "), text)


def _addresses(reference: str) -> list[tuple[int, int]]:
    return [(int(digits) - 1, _column(letters)) for letters, digits in _ADDRESS.findall(reference)]


@lru_cache(maxsize=16_384)
def _column(letters: str) -> int:
    """The index of a column such as "AB", from 0. Excel's have at most three letters."""
    number = 0
    for letter in letters.upper()[-3:]:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
