"""Keeps raised text apart from what it follows, so that a fee of £450 with footnote 2 is not read as £4502."""

import re

RAISE, LOWER, LEVEL = "\ufdd0", "\ufdd1", "\ufdd2"
"""A parser puts these noncharacters around raised or lowered text, since it may not yet know what stands beside it."""

_DIGITS, _SUPERSCRIPTS = "0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
TO_SUPERSCRIPTS = str.maketrans(_DIGITS, _SUPERSCRIPTS)
_FROM_SUPERSCRIPTS = str.maketrans(_SUPERSCRIPTS, _DIGITS)
_INSIDE = f"[^{RAISE}{LOWER}{LEVEL}]*+"
_MARKED = re.compile(
    rf"(?P<raised>(?:{RAISE}{_INSIDE}{LEVEL})+)|{LOWER}(?P<lowered>{_INSIDE}){LEVEL}"
    rf"|(?<=\d)(?P<typed>[{_SUPERSCRIPTS}]+)|[{RAISE}{LOWER}{LEVEL}]"
)
_ANY_MARK = re.compile(f"[{RAISE}{LOWER}{LEVEL}{_SUPERSCRIPTS}]")
_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|o", re.IGNORECASE)  # as in 1st, 2e and No
_NOTE_MARK = re.compile(r"\d{1,3}(?: ?[,–-] ?\d{1,3})*\)?|[a-z]\)?|[ivx]{2,4}")
_EXPONENT = re.compile(r"\d+(?:\.\d+)?|[a-z]|\w+[-−+/]\w+")
_SIGNED = re.compile(r"[-−–+] ?[\w.]+")
# What takes a power: a small number that is no price, a variable, a unit of length, or a sum in brackets.
_BASE = re.compile(
    r"(?:(?<![\w.,£$€¥])\d\d?|[×x*·]10|[-+][ \w]{1,4}\)"
    r"|(?<![^\W\d])(?<!['’])(?:[a-zα-ωR]|[kcdmµμn]m|ft|in|yd|mi|sin|cos|tan))$"
)
_CHARS_BEFORE = 12


def with_raised_text_apart(text: str) -> str:
    """Rewrites what a parser has marked as raised or lowered, and the superscript characters after a number."""
    return text if text.isascii() or not _ANY_MARK.search(text) else _MARKED.sub(_rewritten, text)


def _rewritten(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - _CHARS_BEFORE) : found.start()]
    after = found.string[found.end() : found.end() + 1]
    if text := found["lowered"]:  # it stays in line, as in H2O, unless it would become part of a number
        return f"_{text}" if before[-1:].isdigit() and text[0].isdigit() else text
    text = (found["typed"] or "").translate(_FROM_SUPERSCRIPTS) or _ANY_MARK.sub(_typed, found["raised"] or "")
    mark = text.strip()
    return text.replace(mark, _raised(before, mark, after), 1) if mark else text


def _typed(character: re.Match[str]) -> str:
    return character[0].translate(_FROM_SUPERSCRIPTS).strip(RAISE + LEVEL)


def _raised(before: str, mark: str, after: str) -> str:
    """Writes raised text as a power, `^5`, or as a footnote's mark, `[^2]`, judging by what stands beside it."""
    last = before[-1:]
    if after == "⁄" or (after == "/" and last.isspace()):
        return f" {mark}" if last.isdigit() else mark  # the top of a fraction
    if _ENDING.fullmatch(mark) and (last.isdigit() or last.isupper()):
        return mark
    if mark.isalpha() and last.isalpha() and after.isalpha():
        return mark
    if (_SIGNED.fullmatch(mark) and last.isalnum()) or (_BASE.search(before) and _EXPONENT.fullmatch(mark)):
        return f"^({mark})" if re.search(r"\w[-−+/]", mark) else f"^{mark}"
    if _NOTE_MARK.fullmatch(mark):
        return f"[^{mark.rstrip(')').replace(' ', '')}]{' ' * after.isalnum()}"
    return f"^{mark}" if last.isdigit() and mark[0].isdigit() else mark
