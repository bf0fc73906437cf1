"""Results on stdout and progress on stderr. Documents' text is shown as text, never as markup or escape codes."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from openbook.core.protocols import Progress

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SECONDS_BEFORE_FIRST_LINE = 2
_SECONDS_BETWEEN_LINES = 10


def printable(text: str) -> str:
    """The text with its control characters replaced, so that a document cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\f", "\n"))


def say(*parts: str | tuple[str, str], end: str = "\n") -> None:
    """Print a result on stdout. Each part is text, or text and its style."""
    styled = [(printable(part), "") if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts]
    if sys.stdout.isatty():
        Console(soft_wrap=True).print(Text.assemble(*styled), end=end)
    else:
        print("".join(text for text, _ in styled), end=end, flush=not end)


def tell(message: str) -> None:
    """Print a message on stderr, apart from the results."""
    print(printable(message), file=sys.stderr)


def say_json(result: Any) -> None:
    print(json.dumps(result, default=asdict, indent=2))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def shown_progress(also_tell: "Progress | None" = None) -> Iterator["Progress"]:
    """A `progress` function that shows bars in a terminal, and a line now and then in a log."""
    with _bars_or_lines() as show:

        def advance(task: str, done: int, total: int | None) -> None:
            show(task, done, total)
            if also_tell:
                also_tell(task, done, total)

        yield advance


@contextmanager
def _bars_or_lines() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield _ProgressLines()
        return
    from rich import progress

    columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def advance(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task, total=total)
            bars.update(tasks[task], completed=done, total=total)

        yield advance


class _ProgressLines:
    def __init__(self) -> None:
        self._started: dict[str, float] = {}
        self._due = time.monotonic() + _SECONDS_BEFORE_FIRST_LINE

    def __call__(self, task: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        elapsed = now - self._started.setdefault(task, now)
        if now < self._due or not done or done == total:
            return
        self._due = now + _SECONDS_BETWEEN_LINES
        if total:
            minutes, seconds = divmod(round(elapsed / done * (total - done)), 60)
            tell(f"{task}: {done:,} of {total:,}, {minutes}:{seconds:02} left")
        else:
            tell(f"{task}: {done:,}")
