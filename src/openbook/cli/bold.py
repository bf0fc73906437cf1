"""Turns Markdown's `**bold**` into a terminal's. All else stays as it was written, code above all."""

import re
from dataclasses import dataclass, field

from openbook.text.outline import fenced_code

_MARK = "**"
_TOKEN = re.compile(
    r"""
      \\[*`\\]                                                        # an escaped character
    | (?P<ticks>`+)(?!`) (?:(?!\n\s*\n).)+? (?<!`)(?P=ticks)(?!`)     # inline code
    | (?P<stray_ticks>`+)
    | (?P<stars>\*{2,})
    | (?P<paragraph_end>\n\s*\n)
    """,
    re.VERBOSE | re.DOTALL,
)
_JOINED = re.compile(r"[A-Za-z0-9/]")  # beside stars, as in 2**8 and src/**/tests


@dataclass
class _Marks:
    steps: dict[int, int] = field(default_factory=dict)
    """By the offset of each paired mark: 1 if it opens, and -1 if it closes."""
    is_open: bool = False
    """Whether the last paragraph has a mark or a backtick that more text may yet pair."""


class BoldStream:
    """Takes Markdown in pieces, and gives it back as text and style, without the marks of bold."""

    def __init__(self) -> None:
        self._text = ""
        self._released = 0

    def feed(self, piece: str) -> list[tuple[str, str]]:
        """Add a piece, and release what is new. It is held back while a later piece could change its style."""
        self._text += piece
        if self._text.endswith(("*", "`")) or _find_marks(self._text).is_open:
            return []
        return self.flush()

    def flush(self) -> list[tuple[str, str]]:
        """Release all that was held back."""
        runs, start, depth = [], self._released, 0
        for offset, step in sorted(_find_marks(self._text).steps.items()):
            if offset >= start:
                runs.append((self._text[start:offset], "bold" if depth else ""))
                start, depth = offset + len(_MARK), depth + step
        runs.append((self._text[start:], ""))
        self._released = len(self._text)
        return [(text, style) for text, style in runs if text]


def styled(markdown: str) -> list[tuple[str, str]]:
    """A whole text as `say` takes it."""
    stream = BoldStream()
    return stream.feed(markdown) + stream.flush()


def _find_marks(markdown: str) -> _Marks:
    text = markdown
    for start, end in fenced_code(markdown):  # blank lines keep the offsets, and end the paragraph
        text = text[:start] + "\n" * (end - start) + text[end:]
    marks = _Marks()
    openings: list[int] = []
    has_stray_ticks = False
    for token in _TOKEN.finditer(text):
        if token["paragraph_end"]:
            openings, has_stray_ticks = [], False
        elif token["stray_ticks"]:
            has_stray_ticks = True
        elif token["stars"] in ("**", "***"):
            before, after = text[token.start() - 1 : token.start()], text[token.end() : token.end() + 1]
            if openings and _is_edge(inside=before, outside=after):
                marks.steps |= {openings.pop(): 1, token.end() - len(_MARK): -1}
            elif _is_edge(inside=after, outside=before):
                openings.append(token.start())
    marks.is_open = bool(openings) or has_stray_ticks
    return marks


def _is_edge(*, inside: str, outside: str) -> bool:
    """Whether stars between these two characters can be an edge of bold text."""
    return bool(inside.strip()) and not _JOINED.match(outside)
