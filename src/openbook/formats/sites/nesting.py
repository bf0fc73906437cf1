"""Puts a page together from its text and the marks that open and close its tabs and notes."""

import re
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Literal, NamedTuple

from openbook.formats.markup import fenced
from openbook.formats.panels import labelled, tab

Kind = Literal["tab", "note", "code", "code group", "group", "hidden"]

_TAB_NAMES = {"tab", "tabitem", "grouptab", "tabpanel", "codetab", "codegroupitem"}
_NOTE_NAMES = {
    *("note", "tip", "hint", "info", "important", "warning", "caution", "danger", "attention", "error", "seealso"),
    *("example", "question", "success", "failure", "bug", "check", "deprecated", "versionadded", "versionchanged"),
}
_NOTE_FRAMES = {"admonition", "alert", "callout", "aside", "notice"}


class Opening(NamedTuple):
    name: str
    """What closes it."""
    kind: Kind
    label: str = ""


def opening(name: str, family: str, label: str = "", variant: str = "") -> Opening:
    """What a directive, shortcode or component of this family opens. `variant` is a note's type, if given apart."""
    family = re.sub(r"[-_]|^callout-|\w+[./]", "", family.lower())
    if family in _TAB_NAMES:
        return Opening(name, "tab", label or variant)
    if family in ("codegroup", "codetabs"):
        return Opening(name, "code group")
    if family in _NOTE_NAMES or family in _NOTE_FRAMES:
        is_typed = variant.lower() in _NOTE_NAMES or family in _NOTE_FRAMES
        word = (variant if is_typed else family) or ("" if label else "note")
        word = re.sub("(?<=^see)(?=also)|(?<=^version)", " ", word).capitalize()
        return Opening(name, "note", f"{word} ({label})" if word and label and word != label else word or label)
    return Opening(name, "note" if label else "group", label)


def written(opened: Opening, body: str) -> str:
    """The Markdown for a container and its content."""
    body = dedent(body.lstrip(" ") if body.partition("\n")[0].strip() else body).strip("\n").rstrip()
    match opened.kind:
        case "tab":
            return tab(opened.label, body)
        case "note":
            return labelled(opened.label, body)
        case "code":
            return fenced(body, opened.label)
        case "hidden":
            return ""
    return body


@dataclass
class _Frame:
    opened: Opening
    indent: str | None = ""
    """What its line starts with, or None if it opens in mid-line."""
    pieces: list[str] = field(default_factory=list)
    line: str | None = ""
    """The white space that the current line holds so far, or None once it has text."""

    def add(self, text: str) -> None:
        if text:
            self.pieces.append(text)
            _, newline, last = text.rpartition("\n")
            start = "" if newline else self.line
            self.line = None if start is None or last.strip() else start + last


class Page:
    def __init__(self) -> None:
        self._frames = [_Frame(Opening("", "group"))]
        self._has_gap = False

    @property
    def depth(self) -> int:
        return len(self._frames) - 1

    @property
    def is_in_code_group(self) -> bool:
        return self._frames[-1].opened.kind == "code group"

    def add(self, text: str) -> None:
        frame = self._frames[-1]
        if self._has_gap and text:
            text, self._has_gap = self._closing_gap(frame, text), False
        frame.add(text)

    def drop(self) -> None:
        """Notes that a mark was left out here, so that its line, or a space beside it, can go too."""
        self._has_gap = True

    def add_block(self, markdown: str) -> None:
        """Adds text that must stand apart, indented as its mark was."""
        frame = self._frames[-1]
        indent = frame.line or ""
        if markdown:
            _trim_end(frame)
            frame.add("\n\n" * bool(frame.pieces or self.depth) + re.sub(r"(?m)^(?=.)", indent, markdown) + "\n\n")
        self.drop()

    def open(self, opened: Opening) -> None:
        self._frames.append(_Frame(opened, self._frames[-1].line))
        self._has_gap = False

    def close(self, name: str) -> bool:
        """Closes the innermost container of this name, with any left open in it. Returns False if there is none."""
        if not any(frame.opened.name == name for frame in self._frames[1:]):
            return False
        while self._close_innermost() != name:
            pass
        return True

    def text(self) -> str:
        while self.depth:
            self._close_innermost()
        return "".join(self._frames[0].pieces)

    def _close_innermost(self) -> str:
        frame = self._frames.pop()
        body, self._has_gap = "".join(frame.pieces), False
        if frame.opened.kind == "group" and "\n" not in body:
            self.add(body)
        elif frame.indent is None and frame.opened.kind == "note" and "\n" not in body:
            self.add(body)  # a tooltip or a link, in a sentence
        else:
            self.add_block(written(frame.opened, body))
        return frame.opened.name

    def _closing_gap(self, frame: _Frame, text: str) -> str:
        end = "".join(frame.pieces[-2:])
        if frame.line is None:
            if end.endswith(" ") and text[0] in " \n.,;":
                frame.pieces[-1] = frame.pieces[-1].rstrip(" ")
            return text
        rest, newline, following = text.partition("\n")
        if rest.strip() or not newline:
            return text.lstrip(" ")
        if frame.line:
            frame.pieces[-1], frame.line = frame.pieces[-1].rstrip(" \t"), ""
        follows_blank = not end.strip() or end.rstrip(" \t").endswith("\n\n")
        return following.lstrip("\n") if follows_blank else following


def _trim_end(frame: _Frame) -> None:
    while frame.pieces and not frame.pieces[-1].strip():
        frame.pieces.pop()
    if frame.pieces:
        frame.pieces[-1] = frame.pieces[-1].rstrip()
