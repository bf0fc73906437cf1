"""The cells of one sheet. Only those with text are held, so a far cell costs no more than a near one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from openbook.formats import heartbeat
from openbook.formats.markup import STRUCK_OUT
from openbook.formats.office.refusals import CellBudget
from openbook.formats.office.sheets.rich_text import Run, standing_text

Row = dict[int, str]
_ROWS_A_BEAT = 10_000


class Merge(NamedTuple):
    rows: range
    columns: range


@dataclass
class Sheet:
    name: str
    budget: CellBudget
    hidden: bool = False
    rows: dict[int, Row] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Comments and text boxes."""
    warnings: list[str] = field(default_factory=list)

    def add_row(self, number: int, cells: Iterable[tuple[int, str]], repeats: int = 1) -> None:
        """Add the cells that have text, as (column, text). Rows and columns count from 0."""
        row = {column: line for column, text in cells if (line := " ".join(text.split()))}
        if row:
            self.budget.spend(len(row) * repeats, sum(map(len, row.values())) * repeats)
            for copy in range(number, number + repeats):
                self.rows.setdefault(copy, {}).update(row)
            if len(self.rows) % _ROWS_A_BEAT == 0:
                heartbeat.beat()

    def text_of(self, runs: Iterable[Run], *, is_cell_struck: bool = False) -> str:
        """A cell's text, without what is struck out. The sheet warns of that once."""
        text, has_struck = standing_text(runs, is_cell_struck=is_cell_struck)
        if has_struck and STRUCK_OUT not in self.warnings:
            self.warnings.append(STRUCK_OUT)
        return text

    def add_comment(self, row: int, column: int, text: str) -> None:
        """Add a note on a cell. It names the cell by its value too, since the tables show no addresses."""
        letters, rest = "", column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        value = self.rows.get(row, {}).get(column, "")[:80]
        if text := " ".join(text.split()):
            self.notes.append(f"Note on {letters}{row + 1}{f' ({value})' if value else ''}: {text}")
