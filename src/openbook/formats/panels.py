"""Keeps the tabs and the notes of a documentation page under their labels.

A tab becomes a section, so that each passage of it carries the label. What follows the tabs goes back under the
heading that they stood in.
"""

import re

from openbook.formats.markup import prose_and_code

_OPEN, _CLOSE = "\ufdd5", "\ufdd6"
_MARK_OR_HEADING = re.compile(
    rf"^(?:[ >-]*{_OPEN}(?P<label>.*)|[ >-]*{_CLOSE}|(?P<level>#{{1,6}}) (?P<title>.*))$", re.M
)
_BLOCK_START = re.compile(rf"[#|>{_OPEN}]|```|~~~|[-*+] |\d+[.)] ")
TAB_END = _CLOSE


def tab_start(label: str) -> str:
    """A paragraph that marks where a tab starts. `TAB_END` marks its end."""
    return _OPEN + " ".join(label.split())


def tab(label: str, body: str) -> str:
    """A tab's Markdown between its marks."""
    return f"{tab_start(label)}\n\n{body}\n\n{TAB_END}"


def labelled(label: str, body: str) -> str:
    """A note's Markdown, with a label such as "Warning" at the start of its first paragraph."""
    label, body = " ".join(label.split()), body.strip("\n")
    if not label:
        return body
    label += "" if label.endswith((":", ".", "?", "!")) else ":"
    return f"{label}\n\n{body}" if _BLOCK_START.match(body) else f"{label} {body}".rstrip()


def with_tab_sections(markdown: str, title: str = "") -> str:
    """Turns marked tabs into sections. `title` heads what follows tabs that stood under no heading."""
    if _OPEN not in markdown:
        return markdown
    sections = _Sections(title)
    for prose, code in prose_and_code(markdown):
        position = 0
        for found in _MARK_OR_HEADING.finditer(prose):
            sections.add_text(prose[position : found.start()])
            position = found.end()
            if found["level"]:
                sections.add_heading(len(found["level"]), found["title"])
            elif found["label"] is not None:
                sections.open_tab(found["label"])
            else:
                sections.close_tab()
        sections.add_text(prose[position:])
        sections.add_text(code)
    return re.sub(f"[{_OPEN}{_CLOSE}]", "", "".join(sections.pieces)).strip("\n")


class _Sections:
    def __init__(self, title: str) -> None:
        self.pieces: list[str] = []
        self._heading = (1, title) if title else (2, "Continued")
        self._level = 1
        self._outer: list[tuple[tuple[int, str], int, int]] = []
        """For each open tab: the heading and level that it stands under, and its own level."""
        self._has_left_tab = False

    def add_text(self, text: str) -> None:
        if self._has_left_tab and text.strip():
            self._write(*self._heading)
        if self.pieces and self.pieces[-1].endswith("\n\n"):
            text = text.lstrip("\n")
        if text:
            self.pieces.append(text)

    def add_heading(self, level: int, title: str) -> None:
        if self._outer:
            level = max(level, self._outer[-1][2] + 1)
        elif self._has_left_tab and level > self._level + 1:
            self._write(*self._heading)
        self._heading, self._level = (level, title), level
        self._write(level, title)

    def open_tab(self, label: str) -> None:
        level = self._level + 1
        self._outer.append((self._heading, self._level, level))
        self._heading, self._level = (level, label or "Tab"), level
        self._write(*self._heading)

    def close_tab(self) -> None:
        if self._outer:
            self._heading, self._level, _ = self._outer.pop()
            self._has_left_tab = True

    def _write(self, level: int, title: str) -> None:
        while self.pieces and not self.pieces[-1].strip():
            self.pieces.pop()
        if self.pieces:
            self.pieces[-1] = self.pieces[-1].rstrip()
        self.pieces.append(f"\n\n{'#' * min(level, 6)} {title}\n\n")
        self._has_left_tab = False
