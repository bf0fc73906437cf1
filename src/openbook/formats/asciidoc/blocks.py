"""Writes AsciiDoc's sections, paragraphs, lists and delimited blocks as Markdown."""

import re
from textwrap import dedent, indent

from openbook.formats import limits
from openbook.formats.asciidoc.inline import Inline
from openbook.formats.asciidoc.preprocessor import VERBATIM
from openbook.formats.asciidoc.tables import table
from openbook.formats.html import fragment_to_markdown
from openbook.formats.markup import escaped, fenced
from openbook.formats.options import ReadOptions
from openbook.formats.panels import labelled, tab

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ATTRIBUTES = re.compile(r"\[(?:\[[^\]]*\]|[^\[\]]*)\]")
_TITLE = re.compile(r"\.[^\s.].*")
_DELIMITER = re.compile(rf"{VERBATIM.pattern}|={{4,}}|\*{{4,}}|_{{4,}}|--|[|,:]={{3,}}")
_ITEM = re.compile(
    r"\s*+(?:(?P<marker>\*{1,5}|-|\.{1,5}|\d{1,4}\.|<\d+>) +|(?P<term>\S.{0,500}?)(?P<colons>:{2,4}|;;)(?: +|$))"
)
_NOTE = re.compile(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION)(?:: |$)")
_UNSEEN = re.compile(r"'{3,}|<{3,}|toc::\[.*\]")
_MEDIA = re.compile(r"(?:image|video|audio)::")
_UNDERLINES = {"=": 1, "-": 2, "~": 3, "^": 4}


class Blocks:
    def __init__(self, lines: list[str], inline: Inline, options: ReadOptions, depth: int = 0) -> None:
        limits.check(depth, "max_nesting", options)
        self._lines, self._inline, self._options, self._depth = lines, inline, options, depth
        self._at = 0

    def markdown(self, *, is_tabs: bool = False) -> str:
        blocks = []
        while self._skip_blank_lines():
            blocks.append(self._block((), is_tabs=is_tabs))
        return "\n\n".join(filter(None, blocks))

    @property
    def _line(self) -> str:
        return self._lines[self._at] if self._at < len(self._lines) else ""

    def _take(self) -> str:
        line = self._line
        self._at += 1
        return line

    def _skip_blank_lines(self) -> bool:
        """Returns whether any line is left."""
        while self._at < len(self._lines) and not self._line:
            self._at += 1
        return self._at < len(self._lines)

    def _block(self, outer: tuple[str, ...], *, is_tabs: bool = False) -> str:
        """The next block, under its title. `outer` has the markers of the lists that it lies in."""
        attributes = title = ""
        while _ATTRIBUTES.fullmatch(self._line) or _TITLE.fullmatch(self._line):
            if self._line.startswith("."):
                title = self._inline.text(self._take()[1:])
            else:
                attributes = f"{self._take()[1:-1]},{attributes}"
            self._skip_blank_lines()
        style = re.split("[,#%]", attributes)[0].strip()
        if style == "comment" or "line-through" in attributes:
            self._inline.has_struck_text |= style != "comment"
            self._content(attributes, outer, is_tabs)
            return ""
        body = labelled(title, self._content(attributes, outer, is_tabs))
        return labelled(style.capitalize(), body) if _NOTE.fullmatch(style) else body

    def _content(self, attributes: str, outer: tuple[str, ...], is_tabs: bool) -> str:
        line = self._line
        if heading := _HEADING.fullmatch(line):
            self._take()
            return f"{'#' * len(heading[1])} {self._inline.text(heading[2].rstrip('= '))}"
        if _DELIMITER.fullmatch(line):
            return self._delimited(attributes)
        if _UNSEEN.fullmatch(line) or _MEDIA.match(line):
            self._take()
            return self._inline.text(f"image:{line.partition('::')[2]}") if _MEDIA.match(line) else ""
        if _marker(line):
            return self._list(outer, is_tabs=is_tabs)
        if level := self._underline_level():
            self._at += 2
            return f"{'#' * level} {self._inline.text(line)}"
        lines = self._paragraph_lines(self._take(), in_list=bool(outer))
        if line.startswith((" ", "\t")) or attributes.startswith(("source", "literal", "listing", ",")):
            return fenced(dedent("\n".join(lines)), _language(attributes))
        text = self._prose(lines)
        note = _NOTE.match(text)
        return labelled(note[1].capitalize(), text[note.end() :]) if note else escaped(text)

    def _underline_level(self) -> int:
        """The level of a heading in the older style, with a line of its own length under it."""
        below = "".join(self._lines[self._at + 1 : self._at + 2])
        is_underline = len(set(below)) == 1 and len(below) > 2 and abs(len(below) - len(self._line)) < 2
        return _UNDERLINES.get(below[0], 0) if is_underline and self._line[:1].isalnum() else 0

    def _paragraph_lines(self, first: str, *, in_list: bool) -> list[str]:
        lines = [first]
        while (line := self._line) and not _DELIMITER.fullmatch(line) and not _ATTRIBUTES.fullmatch(line):
            if in_list and (line == "+" or _marker(line)):
                break
            lines.append(self._take())
        return lines

    def _prose(self, lines: list[str]) -> str:
        joined = "".join(f"{line[:-2]}\n" if line.endswith(" +") else f"{line} " for line in map(str.strip, lines))
        return self._inline.text(joined)

    def _delimited(self, attributes: str) -> str:
        delimiter = self._take()
        closing, start = "```" if delimiter.startswith("`") else delimiter, self._at
        while self._at < len(self._lines) and self._line != closing:
            self._at += 1
        lines = self._lines[start : self._at]
        self._at += 1
        if delimiter[0] in "|,:":
            return table(delimiter, lines, attributes, self._cell, self._options)
        if delimiter[0] == "+" and not attributes:
            return fragment_to_markdown("\n".join(lines), self._options)
        if VERBATIM.fullmatch(delimiter) or attributes.startswith("source"):
            return fenced("\n".join(lines), delimiter[3:] if closing == "```" else _language(attributes))
        return self._inner(lines).markdown(is_tabs=attributes.startswith("tabs"))

    def _inner(self, lines: list[str]) -> "Blocks":
        return Blocks(lines, self._inline, self._options, self._depth + 1)

    def _cell(self, source: str) -> str:
        lines = source.strip().split("\n")
        return self._inner(lines).markdown().replace("```", "") if lines[1:] else self._inline.text(source)

    def _list(self, outer: tuple[str, ...], *, is_tabs: bool = False) -> str:
        kind = _marker(self._line)
        items: list[str] = []
        while _marker(self._line) == kind and (item := _ITEM.match(self._line)):
            text = self._prose(self._paragraph_lines(self._take()[item.end() :], in_list=True))
            body = self._item_body(re.sub(r"^\[\*\]", "[x]", text), (*outer, kind))
            term = self._inline.text(item["term"] or "")
            if is_tabs and term:
                items.append(tab(term, body))
            else:
                marker = f"{len(items) + 1}. " if kind[0] in ".1<" else "- "
                items.append(marker + indent(labelled(term, body), " " * len(marker)).lstrip())
        return ("\n\n" if is_tabs else "\n").join(items)

    def _item_body(self, text: str, lists: tuple[str, ...]) -> str:
        """An item's text, with the blocks that a plus sign attaches to it and the lists within it."""
        pieces = [text]
        while self._skip_blank_lines():
            if self._line == "+":
                self._take()
                pieces += ["\n\n", self._block(lists)]
            elif _marker(self._line) not in ("", *lists):
                pieces += ["\n", self._list(lists)]
            elif pieces == [""] and not _marker(self._line) and not _HEADING.fullmatch(self._line):
                self._lines[self._at] = self._line.strip()
                pieces.append(self._block(lists))  # a term's description, after a blank line
            else:
                break
        return "".join(pieces).strip("\n")


def _marker(line: str) -> str:
    """What the items of this line's list have in common, or "" if it is no item."""
    item = _ITEM.match(line)
    return re.sub(r"\d+", "1", item["marker"] or item["colons"]) if item else ""


def _language(attributes: str) -> str:
    found = re.match(r"(?:source[^,]*)?, *([\w+#-]+)(?:,|$)", attributes)
    return found[1] if found else ""
