"""Text placed on a page. Lengths are in points, with the text upright and y growing downwards."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

CJK = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►▶✓✔❖◆◇\x7f\ue000-\uf8ff"  # symbol fonts put theirs in the private use area
LIST_MARKER = re.compile(
    rf"(?P<bullet>[{BULLETS}] ?|[-–*] |(?=\[[x ]\] ))|(?P<number>\d{{1,3}})[.)] |\((?:\d\d?|[a-z]|[ivx]+)\) |[a-z][.)] "
)
_SENTENCE_END = re.compile(r"[.!?:。！？：؟][\"'”’)\]]?(?:\d{0,2}|\[\^[^\]]+\])$")
_NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*")
_RTL_LETTER = re.compile(f"[{RTL}]")


class Style(NamedTuple):
    size: float
    bold: bool = False
    monospace: bool = False


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    style: Style
    spaced: bool
    """Whether the file puts a space before it."""
    index: int = -1
    """That of its first character on PDFium's text page, if it is from there."""


class Rule(NamedTuple):
    """A straight line: a table's border, an underline, or a stroke through text."""

    at: float
    """Its y if it runs across, and its x if it runs down."""
    start: float
    end: float


class Rules(NamedTuple):
    """A page's lines, each kind sorted."""

    across: Sequence[Rule] = ()
    down: Sequence[Rule] = ()

    def divide(self, left: float, right: float, y: float) -> bool:
        """Whether a line runs down between two places at this height."""
        between = self.down[bisect_left(self.down, (left,)) : bisect_left(self.down, (right,))]
        return any(rule.start <= y <= rule.end for rule in between)


@dataclass(slots=True)
class TextRun:
    """Words on one line with no wide gap between them: a line of a column, or of a table's cell."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    style: Style
    order: int
    """Its index in the order in which the page is drawn."""
    words: Sequence[Word] = ()
    """Kept only in what may be a table's row, since all the words of a long document would fill the memory."""


class Line:
    """The runs at one height, from left to right."""

    def __init__(self, runs: list[TextRun]) -> None:
        self.runs = sorted(runs, key=lambda run: run.left)
        self.left, self.right = self.runs[0].left, self.runs[-1].right
        longest = max(runs, key=lambda run: len(run.text)) if runs[1:] else runs[0]
        self.top, self.bottom = longest.top, longest.bottom
        self.style = main_style(runs) if runs[1:] else longest.style
        texts = [run.text for run in self.runs]
        self.text = " ".join(reversed(texts) if texts[1:] and is_right_to_left("".join(texts)) else texts)


@dataclass
class Page:
    runs: list[TextRun] = field(default_factory=list)
    top: float = 0.0
    bottom: float = 0.0
    turned: list[list[TextRun]] = field(default_factory=list)
    """Text that runs another way than most of the page, one list for each direction."""
    rules: Rules = field(default_factory=Rules)
    notes: list[str] = field(default_factory=list)
    """Paragraphs that have no place in the flow of its text: readers' comments, and labels set at a slant."""


def lines_of(runs: Iterable[TextRun]) -> list[Line]:
    groups: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        # A line's highest run may be a raised mark, which does not reach down to the rest.
        if groups and is_level(max(groups[-1][:2], key=lambda other: len(other.text)), run):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [Line(group) for group in groups]


def is_level(one: Word | TextRun | Line, other: Word | TextRun) -> bool:
    """Whether the middle of either lies within the height of the other."""
    return 2 * one.top <= other.top + other.bottom <= 2 * one.bottom or (
        2 * other.top <= one.top + one.bottom <= 2 * other.bottom
    )


def body_style(pieces: Iterable[Word | TextRun]) -> Style:
    """The style that most characters have."""
    counts: Counter[Style] = Counter()
    for piece in pieces:
        counts[piece.style] += len(piece.text)
    return max(counts, key=counts.__getitem__)


def main_style(pieces: list[Word] | list[TextRun]) -> Style:
    """The usual size, and bold or monospace only if all the words are: a bold lead-in makes no heading."""
    first = pieces[0].style
    if all(piece.style == first for piece in pieces):
        return first
    styles = [piece.style for piece in pieces if any(map(str.isalpha, piece.text))] or [first]
    return Style(body_style(pieces).size, all(s.bold for s in styles), all(s.monospace for s in styles))


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-12:]) is not None


def is_numeric(text: str) -> bool:
    return len(text) < 40 and _NUMERIC.fullmatch(text) is not None


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 3 * len(_RTL_LETTER.findall(text)) > sum(map(str.isalpha, text))
