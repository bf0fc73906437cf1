"""The refusals that the office readers share."""

from openbook.errors import ReadError
from openbook.formats.options import ReadOptions


def damaged(cause: object) -> ReadError:
    return ReadError(f"is damaged ({cause}). Open it in its own program, and save it again.")


def past_limit(excess: str, setting: str, options: ReadOptions) -> ReadError:
    limit = getattr(options, setting)
    return ReadError(f"{excess}, past the limit {setting} = {limit:.10g}. Raise that setting, or split the file.")


def check_unpacked(size: int, options: ReadOptions) -> None:
    if size > options.max_unpacked_mb * 1e6:
        raise past_limit(f"unpacks to {size / 1e6:,.0f} MB or more", "max_unpacked_mb", options)


def check_depth(depth: int, options: ReadOptions) -> None:
    if depth > options.max_nesting:
        raise past_limit("is nested too deeply", "max_nesting", options)


class CellBudget:
    """Counts a file's cells, and their text: one long string can be repeated in any number of them."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._cells = 0
        self._characters = 0

    def spend(self, cells: int, characters: int = 0) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > self._options.max_cells:
            raise past_limit(f"has {self._cells:,} cells or more", "max_cells", self._options)
        check_unpacked(self._characters, self._options)
