"""The `[n]` marks and the notes in an answer's text."""

import re
from collections.abc import Iterable

_NAMED = r"(?:\^|(?i:passages?|sources?|doc(?:ument)?s?)[ :#]*)?"
_BODY = rf"{_NAMED}\d{{1,9}}(?:\s*(?:[-–,;]|and)\s*{_NAMED}\d{{1,9}})*"
MARKER = re.compile(rf"[\[【]\s*({_BODY})\s*[\]】]")
CUT_SHORT = "(The reply was cut at its length limit. Raise `answer_tokens` for the rest.)"
_OUR_NOTES = re.compile(rf"{re.escape(CUT_SHORT)}|\((?:unsupported|unverified)(?:: compare (?:\[\d+\])+)?\)")
_LONGEST_RANGE = 50


def numbers_in(text: str) -> list[int]:
    """From the forms that models write: [1], [1, 2], [1][3], [1-3], [^1] and [Passage 1]."""
    numbers: list[int] = []
    for marker in MARKER.finditer(text):
        for first, last in re.findall(r"(\d+)(?:\s*[-–]\D*(\d+))?", marker[1]):
            numbers += range(int(first), min(int(last or first), int(first) + _LONGEST_RANGE) + 1)
    return list(dict.fromkeys(numbers))


def without_markers(quoted: str) -> str:
    """A document's own [12] becomes (12), so that it cannot pass for a citation."""
    return MARKER.sub(r"(\1)", quoted)


def as_spoken(answer: str) -> str:
    """An earlier answer without our marks and notes, which a model would copy and which number other passages."""
    return MARKER.sub("", _OUR_NOTES.sub("", answer)).strip()


def marks_for(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in dict.fromkeys(numbers))
