"""The blocks of a Markdown or plain text: headings, paragraphs, lists, tables and code, as ranges of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Range: TypeAlias = tuple[int, int]
Kind: TypeAlias = Literal["heading", "paragraph", "list", "table", "code"]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")
_BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*:?")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
ITEM_MARK = re.compile(r"[ \t]*(?:[-*+•▪◦‣–]|(?P<step>\(?\d{1,3}[.)]|\(?[a-z]\)|Step \d+[.:]))[ \t]+")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+$")
_LONGEST_HEADING = 200


@dataclass
class Block:
    kind: Kind
    start: int
    end: int
    parts: list[Range] = field(default_factory=list)
    """A list's items, or the lines of anything else."""
    level: int = 0
    label: str = ""
    """A heading's words, or a table's header row."""


def outline(text: str) -> Iterator[Block]:
    """Blocks in order. Together they cover every character that is not white space."""
    scanner = _Scanner(text)
    while scanner.at < len(scanner.lines):
        if scanner.line(scanner.at).strip():
            yield scanner.fenced() or scanner.heading() or scanner.table() or scanner.items() or scanner.paragraph()
        else:
            scanner.at += 1


def trim(text: str, start: int, end: int) -> Range:
    """The range without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def slices(text: str, start: int, end: int, size: int) -> Iterator[Range]:
    """Ranges of at most this size, cut between words where there are any."""
    size = max(1, size)
    while start < end:
        space = text.rfind(" ", start + size // 2 + 1, start + size + 1)
        cut = end if end - start <= size else space if space > start else start + size
        first, last = trim(text, start, cut)
        if first < last:
            yield first, last
        start = cut


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.lines = [match.span(1) for match in _LINE.finditer(text)]

    def line(self, number: int) -> str:
        return self.text[slice(*self.lines[number])] if 0 <= number < len(self.lines) else ""

    def fenced(self) -> Block | None:
        if not (fence := _FENCE.match(self.line(self.at))):
            return None
        after = self.at + 1
        while after < len(self.lines) and not self.line(after).strip().startswith(fence[1]):
            after += 1
        return self._take("code", after + 1)

    def heading(self) -> Block | None:
        line = self.line(self.at).strip()
        if len(line) > _LONGEST_HEADING:
            return None
        if hashes := _HASH_HEADING.match(self.line(self.at)):
            return self._take("heading", self.at + 1, len(hashes[1]), re.sub(r"\s+#+\s*$", "", hashes[2]))
        if (underline := _UNDERLINE.fullmatch(self.line(self.at + 1))) and any(map(str.isalpha, line)):
            return self._take("heading", self.at + 2, 1 if underline[1][0] == "=" else 2, line)
        # Plain text has no marks, so a line in capitals or in bold that opens a block stands for a heading.
        if len(line) > 80 or self.line(self.at - 1).strip() or line.endswith((".", ",", ";", "!")) or "|" in line:
            return None
        if bold := _BOLD_LINE.fullmatch(line):
            return self._take("heading", self.at + 1, 8, bold[1])
        is_item = ITEM_MARK.match(line) and (not line[0].isdigit() or ITEM_MARK.match(self.line(self.at + 1)))
        if line.isupper() and re.search(r"[^\W\d_]{3}", line) and not is_item and ": " not in line:
            return self._take("heading", self.at + 1, 7, line.rstrip(":"))
        return None

    def table(self) -> Block | None:
        if not self._starts_table(self.at):
            return None
        header = self.line(self.at).strip() if TABLE_RULE.match(self.line(self.at + 1)) else ""
        after = self.at + 1
        while "|" in self.line(after):
            after += 1
        return self._take("table", after, label=header)

    def items(self) -> Block | None:
        if not ITEM_MARK.match(self.line(self.at)):
            return None
        firsts, last = [self.at], self.at
        for number in range(self.at + 1, len(self.lines)):
            line = self.line(number)
            if not line.strip():
                continue
            follows_a_gap = number > last + 1
            if ITEM_MARK.match(line) and not (follows_a_gap and line.isupper()):
                firsts.append(number)
            elif not line[0].isspace() and (follows_a_gap or self._interrupts(number)):
                break
            last = number
        ends = [self.lines[first - 1][1] for first in firsts[1:]] + [self.lines[last][1]]
        block = self._take("list", last + 1)
        block.parts = [trim(self.text, self.lines[first][0], end) for first, end in zip(firsts, ends, strict=True)]
        return block

    def paragraph(self) -> Block:
        after = self.at + 1
        while self.line(after).strip() and not self._interrupts(after) and not self._starts_list(after):
            after += 1
        return self._take("paragraph", after)

    def _starts_list(self, number: int) -> bool:
        """Wrapped prose may begin a line with "2019." or a dash, so only a likely first item ends a paragraph."""
        mark = ITEM_MARK.match(self.line(number))
        return mark is not None and mark[0].strip(" \t().:") in ("-", "*", "+", "•", "1", "a", "Step 1")

    def _starts_table(self, number: int) -> bool:
        line = self.line(number).strip()
        has_edges = len(line) > 2 and line[0] == line[-1] == "|"
        return has_edges or ("|" in line and TABLE_RULE.match(self.line(number + 1)) is not None)

    def _interrupts(self, number: int) -> bool:
        line = self.line(number)
        return bool(_HASH_HEADING.match(line) or _FENCE.match(line) or self._starts_table(number))

    def _take(self, kind: Kind, after: int, level: int = 0, label: str = "") -> Block:
        lines = [trim(self.text, start, end) for start, end in self.lines[self.at : after]]
        parts = [(start, end) for start, end in lines if start < end]
        self.at = after
        return Block(kind, parts[0][0], parts[-1][1], parts, level, label.strip("*_ \t") if level else label)
