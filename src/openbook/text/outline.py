"""The blocks of a Markdown or plain text: headings, paragraphs, lists, tables and code, as ranges of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, TypeAlias

from markdown_it.token import Token

from openbook.text.markdown import ITEM_MARK, block_tokens

__all__ = ["ITEM_MARK", "Block", "BlockType", "Range", "fenced_code", "outline", "slices", "trim"]

Range: TypeAlias = tuple[int, int]
BlockType: TypeAlias = Literal["heading", "paragraph", "list", "table", "code"]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
# Wrapped prose may begin a line with "12." or a dash, so only the likely mark of a first item ends a paragraph.
_FIRST_ITEM = re.compile(r"[ \t]*(?:[-*+•▪◦‣]|\(?1[.)]|\(?a\)|Step 1[.:])[ \t]")
_ONE_LINE_OF_PROSE = re.compile(r"[^\W\d_][^|\r\n]*[.,;!]")
_LONGEST_HEADING = 200


@dataclass
class Block:
    """One heading, paragraph, list, table or piece of code."""

    kind: BlockType
    start: int
    end: int
    parts: list[Range] = field(default_factory=list)
    """A list's items, or the lines of anything else."""
    level: int = 0
    """A heading's depth: 1 to 6 in Markdown, 7 for a line in capitals, and 8 for one in bold."""
    label: str = ""
    """A heading's words, or a table's header row."""


def outline(text: str) -> Iterator[Block]:
    """Yields the blocks in order. Together they cover every character that is not white space."""
    if _ONE_LINE_OF_PROSE.fullmatch(text) and not ITEM_MARK.match(text):  # as most are, and parsing is slow
        return iter([Block("paragraph", 0, len(text), [(0, len(text))])])
    return iter(_Outliner(text).blocks())


def fenced_code(text: str) -> list[Range]:
    """Finds all fenced code, even inside a list, where it is no block of its own."""
    outliner = _Outliner(text)
    fences = [_line_numbers(token) for token in outliner.tokens if token.type == "fence"]
    return [outliner.range_of(numbers) for numbers in fences]


def trim(text: str, start: int, end: int) -> Range:
    """Returns the range without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def slices(text: str, start: int, end: int, size: int) -> Iterator[Range]:
    """Cuts a range into ranges of at most this size, between words where there are any."""
    size = max(1, size)
    while start < end:
        cut = min(start + size, end)
        space = text.rfind(" ", start + size // 2 + 1, cut + 1)
        if cut < end and space > start:
            cut = space
        first, last = trim(text, start, cut)
        if first < last:
            yield first, last
        start = cut


def _line_numbers(token: Token) -> range:
    return range(*token.map) if token.map else range(0)


class _Outliner:
    """Turns markdown-it's tokens, which count lines, into blocks, which count characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_ranges = [match.span(1) for match in _LINE.finditer(text)]
        self.lines = [text[start:end] for start, end in self.line_ranges]
        self.tokens = block_tokens(self.lines)
        self.item_lines = {_line_numbers(token)[0] for token in self.tokens if token.type == "list_item_open"}
        self.code_lines = {n for token in self.tokens if token.type == "fence" for n in _line_numbers(token)[1:]}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for index, token in enumerate(self.tokens):
            if token.level > 0 or not token.map:
                continue
            numbers = _line_numbers(token)
            is_indented = self.lines[numbers[0]][0].isspace()
            for block in self._blocks_of(index, numbers):
                follows_list = bool(blocks) and blocks[-1].kind == "list"
                if follows_list and (block.kind == "list" or (is_indented and block.kind != "heading")):
                    _extend_list(blocks[-1], block)
                else:
                    blocks.append(block)
        return blocks

    def range_of(self, numbers: range) -> Range:
        return trim(self.text, self.line_ranges[numbers[0]][0], self.line_ranges[numbers[-1]][1])

    def _blocks_of(self, index: int, numbers: range) -> list[Block]:
        token = self.tokens[index]
        match token.type:
            case "fence":
                return [self._block("code", numbers)]
            case "table":
                return [self._block("table", numbers, label=token.content)]
            case "bullet_list_open" | "ordered_list_open":
                return [self._list(numbers)]
            case "plain_heading":
                return [self._heading(numbers, token.meta["level"], token.content)]
            case "heading_open" if self._is_likely_heading(numbers, self.tokens[index + 1].content):
                return [self._heading(numbers, int(token.tag[1]), self.tokens[index + 1].content)]
            case "hr":
                return [self._block("paragraph", numbers)]
        return self._paragraph_and_list(numbers)

    def _is_likely_heading(self, numbers: range, label: str) -> bool:
        """To Markdown, any paragraph above a line of dashes is a heading, even above the "--" of a signature."""
        if not 0 < len(label) <= _LONGEST_HEADING:
            return False
        if len(numbers) == 1:
            return True
        return len(numbers) == 2 and len(self.lines[numbers[1]].strip()) >= 3 and any(map(str.isalpha, label))

    def _paragraph_and_list(self, numbers: range) -> list[Block]:
        """Splits off the items that Markdown takes for prose: indented ones, and those marked "•" or "(a)"."""
        if ITEM_MARK.match(self.lines[numbers[0]]):
            return [self._list(numbers)]
        for index, number in enumerate(numbers):
            if _FIRST_ITEM.match(self.lines[number]):
                return [self._block("paragraph", numbers[:index]), self._list(numbers[index:])]
        return [self._block("paragraph", numbers)]

    def _list(self, numbers: range) -> Block:
        starts = [numbers.start, *filter(self._starts_item, numbers[1:])]
        items = [self.range_of(range(start, after)) for start, after in pairwise([*starts, numbers.stop])]
        return Block("list", items[0][0], items[-1][1], items)

    def _starts_item(self, number: int) -> bool:
        if number in self.code_lines:
            return False
        return number in self.item_lines or ITEM_MARK.match(self.lines[number]) is not None

    def _heading(self, numbers: range, level: int, label: str) -> Block:
        if "\0" in self.lines[numbers[0]]:  # which markdown-it replaces
            label = label.replace("\ufffd", "\0")
        return self._block("heading", numbers, level, label.strip("*_ \t"))

    def _block(self, kind: BlockType, numbers: range, level: int = 0, label: str = "") -> Block:
        lines = [trim(self.text, *self.line_ranges[number]) for number in numbers]
        parts = [(start, end) for start, end in lines if start < end]
        return Block(kind, parts[0][0], parts[-1][1], parts, level, label)


def _extend_list(items: Block, block: Block) -> None:
    """Adds another list's items to a list, or an indented block to its last item."""
    if block.kind == "list":
        items.parts += block.parts
    else:
        items.parts[-1] = (items.parts[-1][0], block.end)
    items.end = block.end
