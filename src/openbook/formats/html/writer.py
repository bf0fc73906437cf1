"""Writes an HTML tree as Markdown."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from openbook.formats.html.tables import table_blocks
from openbook.formats.html.tree import (
    BLOCKS,
    HEADINGS,
    LISTS,
    code_text,
    flat_text,
    one_line,
    own_text,
    walk,
    whole_number,
)
from openbook.formats.markup import escaped, fenced
from openbook.formats.options import ReadOptions

_DEEPEST_INDENT = 24


def to_markdown(root: LexborNode, options: ReadOptions) -> str:
    return _Writer(options).write(root)


@dataclass
class _List:
    number: int | None
    """The next item's number, or None for bullets."""
    margin: str
    indent: str
    """What later blocks of the current item start with."""


class _Writer:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._output: list[str] = []
        self._inline: list[str] = []
        self._lists: list[_List] = []
        self._marker = ""
        self._list_is_open = False
        self._written_whole = False

    def write(self, root: LexborNode) -> str:
        for node, entering in walk(root, descend=lambda _: not self._written_whole):
            if entering:
                self._enter(node)
            elif node.tag in BLOCKS:
                self._leave(node)
        self._end_paragraph()
        return "".join(self._output).lstrip("\n")

    def _enter(self, node: LexborNode) -> None:
        self._written_whole = False
        if node.tag not in BLOCKS:
            self._inline.append("\n" if node.tag == "br" else own_text(node).replace("\n", " "))
            return
        self._end_paragraph()
        if node.tag in LISTS:
            margin = self._lists[-1].indent[:_DEEPEST_INDENT] if self._lists else ""
            self._lists.append(_List(whole_number(node, "start", 1) if node.tag == "ol" else None, margin, margin))
        elif node.tag == "li":
            self._start_item(node)
        elif (blocks := _whole_blocks(node, self._options)) is not None:
            self._written_whole = True
            for block in blocks:
                self._add(block, indented=not block.startswith(("#", "|", "`")))

    def _leave(self, node: LexborNode) -> None:
        self._end_paragraph()
        if node.tag == "li":
            self._marker = ""
        elif node.tag in LISTS:
            self._lists.pop()
            self._list_is_open &= bool(self._lists)

    def _start_item(self, node: LexborNode) -> None:
        current = self._lists[-1] if self._lists else _List(None, "", "")
        if current.number is None:
            self._marker = f"{current.margin}- "
        else:
            number = whole_number(node, "value", current.number)
            self._marker, current.number = f"{current.margin}{number}. ", number + 1
        current.indent = " " * len(self._marker)

    def _end_paragraph(self) -> None:
        text = "\n".join(one_line(line) for line in "".join(self._inline).split("\n")).strip()
        self._inline.clear()
        if text:
            self._add(escaped(re.sub(r"\n{3,}", "\n\n", text)), indented=True)

    def _add(self, block: str, *, indented: bool) -> None:
        if not indented:
            self._output.append(f"\n\n{block}")
            self._list_is_open = False
            return
        indent = self._lists[-1].indent if self._lists else ""
        gap = "\n" if self._marker and self._list_is_open else "\n\n"
        self._output.append(gap + (self._marker or indent) + re.sub(r"\n(?=.)", f"\n{indent}", block))
        self._list_is_open = bool(self._lists or self._marker)
        self._marker = ""


def _whole_blocks(node: LexborNode, options: ReadOptions) -> list[str] | None:
    """The Markdown for an element that is written in one go, or None for one that is walked into."""
    if node.tag == "table":
        return table_blocks(node, options)
    if node.tag == "pre":
        code = code_text(node)
        language = re.search(r"\blang(?:uage)?-([\w+#-]+)", (node.css_first("code") or node).attrs.get("class") or "")
        return [fenced(code, language[1] if language else "")] if code else []
    if node.tag in HEADINGS and node.css_first("p, table, ul, ol") is None:  # an unclosed heading holds the page
        words = flat_text(node).removesuffix("¶").strip()
        return [f"{'#' * int(node.tag[1])} {words}"] if words else []
    return None
