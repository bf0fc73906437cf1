"""Sentences, as ranges of a text."""

import re

from openbook.text.outline import ITEM_MARK, Block, Range, outline, trim

_BREAK = re.compile(r"""(?<![.!?…])[.!?…]+["'”’)\]*_]*(?=\s)|[。！？؟।]+[」』”’）]*|\r?\n""")
_ABBREVIATION = re.compile(
    r"(?<![\w'’-])(?:[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]|(?i:al|approx|ca|cf|dept|dr|eq|ext|figs?|jr|mrs?|ms|prof|ref|sr|st|vol|vs))\.$"
)
_NEXT = re.compile(r"\s*(\S)")
_WRAPPED_LINE = 55


def sentences(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """The sentences of one paragraph or list item."""
    end = len(text) if end is None else end
    mark = ITEM_MARK.match(text, start, end)
    cuts, line_start = [start], start
    for found in _BREAK.finditer(text, mark.end() if mark else start, end):
        following = _NEXT.match(text, found.end(), end)
        if following and _ends_sentence(text, found, following[1], found.start() - line_start):
            cuts.append(found.end())
        if found[0].endswith("\n"):
            line_start = found.end()
    ranges = (trim(text, first, last) for first, last in zip(cuts, [*cuts[1:], end], strict=True))
    return [(first, last) for first, last in ranges if first < last]


def _ends_sentence(text: str, found: re.Match[str], following: str, line_length: int) -> bool:
    if found[0][0] in "。！？؟।":
        return True
    if following.islower():
        return False
    if found[0].endswith("\n"):
        return line_length < _WRAPPED_LINE  # a line that stops short was ended on purpose
    before = text[max(0, found.start() - 12) : found.end()]
    return not _ABBREVIATION.search(before) and not (before.endswith("No.") and following.isdigit())


def statements(text: str, block: Block) -> list[Range]:
    """The smallest pieces of a block that stand alone: sentences, table rows or lines of code."""
    if block.kind == "paragraph":
        return sentences(text, block.start, block.end)
    if block.kind == "list":
        return [sentence for item in block.parts for sentence in sentences(text, *item)]
    return [(block.start, block.end)] if block.kind == "heading" else block.parts


def all_statements(text: str) -> list[Range]:
    return [statement for block in outline(text) for statement in statements(text, block)]
