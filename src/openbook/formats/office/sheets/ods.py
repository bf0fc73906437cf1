"""Streams the cells of an OpenDocument spreadsheet, which stores each value as it is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openbook.formats.office.odf_styles import TextStyles
from openbook.formats.office.package import Package, attributes, local, odf_text
from openbook.formats.office.refusals import CellBudget
from openbook.formats.office.sheets.rich_text import Run
from openbook.formats.office.sheets.sheet import Merge, Sheet

_STORED_VALUES = ("string-value", "value", "date-value", "time-value", "boolean-value")


def sheets(package: Package, budget: CellBudget) -> Iterator[Sheet]:
    package.check_cells("content.xml", b"office:value-type=")
    sheet: Sheet | None = None
    hidden_styles = set()
    styles = TextStyles.of(package, "styles.xml")
    number = 0
    for name, element in package.elements("content.xml", "style", "table-row", "shapes", opening="table"):
        properties = attributes(element)
        if name == "style":
            styles.add(element)
            if any(attributes(child).get("display") == "false" for child in element):
                hidden_styles.add(properties.get("name"))
        elif name == "table":
            if sheet:
                yield sheet
            hidden = properties.get("style-name", "") in hidden_styles
            sheet, number = Sheet(properties.get("name", "Sheet"), budget, hidden), 0
        elif sheet and name == "shapes":
            sheet.notes += filter(None, map(odf_text, element))
        elif sheet:
            repeats = _count(properties, "number-rows-repeated")
            _read_row(element, sheet, number, repeats, CellBudget(package.options), styles)
            number += repeats
    if sheet:
        yield sheet


def _read_row(
    row: Element, sheet: Sheet, number: int, repeats: int, row_budget: CellBudget, styles: TextStyles
) -> None:
    cells: list[tuple[int, str]] = []
    comments: list[tuple[int, Element]] = []
    column = 0
    for cell in row:
        properties = attributes(cell)
        width = _count(properties, "number-columns-repeated")
        shown = " ".join(odf_text(child) for child in cell if local(child.tag) != "annotation").strip()
        text = shown or next((properties[name] for name in _STORED_VALUES if name in properties), "")
        if shown and (styles.positions or any(styles.struck.values())):
            runs = (run for child in cell if local(child.tag) != "annotation" for run in _runs(child, styles))
            text = sheet.text_of(runs, is_cell_struck=styles.struck.get(properties.get("style-name", ""), False))
        if text:
            row_budget.spend(width * repeats, width * repeats * len(text))  # before the repeats are made
            cells += ((copy, text) for copy in range(column, column + width))
            down, across = _count(properties, "number-rows-spanned"), _count(properties, "number-columns-spanned")
            if down > 1 or across > 1:
                sheet.merges.append(Merge(range(number, number + down), range(column, column + across)))
        comments += ((column, child) for child in cell if local(child.tag) == "annotation")
        column += width
    sheet.add_row(number, cells, repeats)
    for column, comment in comments:
        sheet.add_comment(number, column, " ".join(odf_text(child) for child in comment if local(child.tag) == "p"))


def _runs(paragraph: Element, styles: TextStyles) -> Iterator[Run]:
    yield Run(paragraph.text or "")
    for span in paragraph:
        style = attributes(span).get("style-name", "")
        yield Run("".join(span.itertext()), styles.struck.get(style), styles.positions.get(style, ""))
        yield Run(span.tail or "")


def _count(properties: dict[str, str], name: str) -> int:
    return max(int(properties.get(name, 1)), 1)
