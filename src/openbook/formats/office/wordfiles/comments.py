"""Puts reviewers' comments into a document's text, each as a note after the block that it is about."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from openbook.formats.markup import note

_MARK = re.compile("\ufdd3([^\ufdd3\ufdd4]*)\ufdd4")


class Comment(NamedTuple):
    text: str
    author: str = ""


def comment_mark(key: str) -> bytes:
    """What goes into the file at either end of a comment's words, and comes out of anydoc with them."""
    return f"\ufdd3{key}\ufdd4".encode()


def with_comments(text: str, comments: Mapping[str, Comment]) -> str:
    """The text without the marks, and with the notes. A comment that has no mark comes at the end."""
    waiting = {key: comment for key, comment in comments.items() if comment.text}
    blocks = []
    for block in text.split("\n\n"):
        marks: dict[str, list[re.Match[str]]] = {}
        for mark in _MARK.finditer(block):
            marks.setdefault(mark[1], []).append(mark)
        blocks.append(_MARK.sub("", block).strip() if marks else block)
        for key, found in marks.items():
            if comment := waiting.pop(key, None):
                blocks.append(note(*comment, anchor=_MARK.sub("", block[found[0].end() : found[-1].start()])))
    return "\n\n".join(filter(None, [*blocks, *(note(*comment) for comment in waiting.values())]))
