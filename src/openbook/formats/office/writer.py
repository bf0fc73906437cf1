"""Writes anydoc's document model as Markdown, without the emphasis and escapes that would get in a search's way."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from textwrap import indent

import anydoc

from openbook.formats import limits
from openbook.formats.markup import STRUCK_OUT, escaped, fenced, pipe_table, tick_box, with_tick_boxes
from openbook.formats.office.refusals import CellBudget
from openbook.formats.options import ReadOptions
from openbook.formats.raised import with_raised_text_apart
from openbook.formats.table_headers import Slot, header_depth, joined_header

_UNSEEN = re.compile("[\xad\u200b\u2060\ufeff]")
_SPACES = re.compile(r"[^\S\n]+")
_NUMERALS = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90},
    **{"l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


class Writer:
    def __init__(self, document: anydoc.Document, options: ReadOptions) -> None:
        self._options = options
        self._budget = CellBudget(options)
        self._notes = document.notes
        self._note_numbers = {note.id: number for number, note in enumerate(self._notes, 1)}
        self._depth = 0
        self._in_cell = False
        self._has_struck_text = False

    def blocks(self, blocks: Iterable[anydoc.Block], separator: str = "\n\n") -> str:
        self._depth += 1
        limits.check(self._depth, "max_nesting", self._options)
        text = separator.join(filter(None, map(self._block, blocks)))
        self._depth -= 1
        return text

    @property
    def warnings(self) -> list[str]:
        """About all that has been written so far."""
        return [STRUCK_OUT] if self._has_struck_text else []

    def notes(self) -> str:
        """The footnotes and endnotes, as Markdown footnotes."""
        bodies = ((self._note_numbers[note.id], self.one_line(note.blocks)) for note in self._notes)
        return "\n\n".join(f"[^{number}]: {body}" for number, body in bodies if body)

    def rows(self, table: anydoc.Table) -> list[list[str]]:
        """The text of each cell. One that spans rows is repeated in each, so that a row can be understood alone."""
        rows: list[list[str]] = []
        for slots in table.grid:
            row = []
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    row.append(self.one_line(cell.blocks))
                else:
                    row.append(rows[slot.origin_row or 0][column] if slot.origin_col == column else "")
            self._budget.spend(len(row), sum(map(len, row)))
            rows.append(row)
        return rows

    def one_line(self, blocks: Sequence[anydoc.Block]) -> str:
        outer, self._in_cell = self._in_cell, True
        text = self.blocks(blocks)
        self._in_cell = outer
        return " ".join(text.split())

    def _block(self, block: anydoc.Block) -> str:
        if table := block.table:
            return self._table(table)
        if items := block.list:
            return self._list(items)
        if block.kind == "block_quote":
            return indent(self.blocks(block.blocks or []), "" if self._in_cell else "> ", lambda _: True)
        if source := block.text:
            if self._in_cell:
                return source
            return f"$${source}$$" if block.kind == "math" else fenced(source, block.lang or "")
        text = with_tick_boxes(with_raised_text_apart(_UNSEEN.sub("", self._inlines(block.content or []))))
        lines = _SPACES.sub(" ", text).split("\n")
        text = "\n".join(filter(None, map(str.strip, lines)))
        if self._in_cell or not text:
            return text
        return f"{'#' * min(block.level, 6)} {' '.join(text.split())}" if block.level else escaped(text)

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> str:
        pieces = []
        for inline in inlines:
            text = self._inline(inline)
            if inline.style and inline.style.strike and text.strip():
                self._has_struck_text = True
            else:
                pieces.append(text)
        return "".join(pieces)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or [])
            case "image":
                return f" {inline.alt or ''} "
            case "note_ref" if inline.note_id in self._note_numbers:
                return f"[^{self._note_numbers[inline.note_id]}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return f"{tick_box(bool(inline.checked))} "
        return inline.text or ""

    def _list(self, items: anydoc.List) -> str:
        lines = []
        for number, item in enumerate(items.items, items.start):
            label = item.marker_label or _label(items.marker, number)
            # Markdown numbers only with digits, and "(b)" or "4.2" is how people refer to a clause.
            marker, kept = (label, "") if re.fullmatch(r"-|\d+[.)]", label) else ("-", f"{label} ")
            if body := self.blocks(item.blocks, "\n"):
                lines.append(f"{marker} {kept}{indent(body, ' ' * (len(marker) + 1)).lstrip()}")
        return "\n".join(lines)

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        if table.kind == "layout" or all(len(slots) == 1 for slots in grid):  # a frame around ordinary text
            return self.blocks(block for slots in grid for slot in slots if slot.cell for block in slot.cell.blocks)
        texts = self.rows(table)
        rows = [row for row in texts if any(row)]
        if self._in_cell or not rows:
            return "; ".join(", ".join(filter(None, row)) for row in rows)
        top = [_slots(grid, texts, number) for number in islice((n for n, row in enumerate(texts) if any(row)), 6)]
        has_title = len(rows) > 2 and len(top[0]) > 1 and len({slot.cell for slot in top[0]}) == 1
        title = [escaped(top[0][0].text)] if has_title else []
        top, rows = top[has_title:], rows[has_title:]
        if (depth := header_depth(top)) > 1:
            rows[:depth] = [joined_header(top[:depth])]
        return "\n\n".join([*title, pipe_table(rows)])


def _slots(grid: list[list[anydoc.CellSlot]], texts: list[list[str]], number: int) -> list[Slot]:
    origins = (
        (number, column) if slot.cell else (slot.origin_row or 0, slot.origin_col or 0)
        for column, slot in enumerate(grid[number])
    )
    return [Slot((row, column), texts[row][column]) for row, column in origins]


def _label(style: str, number: int) -> str:
    if style == "bullet":
        return "-"
    if style == "decimal" or not 0 < number < 4000:
        return f"{number}."
    label = ""
    if style.endswith("alpha"):
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        for numeral, value in _NUMERALS.items():
            count, number = divmod(number, value)
            label += numeral * count
    return f"{label.upper() if style.startswith('upper') else label}."
