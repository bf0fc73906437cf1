"""Joins words into text runs, which end where a line does or at a gap too wide for a space."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from openbook.formats.markup import with_tick_boxes
from openbook.formats.pdf.bidi import has_right_to_left, logical_text
from openbook.formats.pdf.layout import CJK, LIST_MARKER, Rules, TextRun, Word, is_level, main_style
from openbook.formats.raised import LEVEL, LOWER, RAISE, with_raised_text_apart

_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_UNPRINTABLE = re.compile("[\x00-\x1f\u200b\u200e\u200f\ufeff\uffff]")
_SPACE_IN_CJK = re.compile(f"(?<=[{CJK}]) (?=[{CJK}])")
_ACCENTS = dict(zip("´¨ˆ˜¸˘ˇ˚", "\u0301\u0308\u0302\u0303\u0327\u0306\u030c\u030a", strict=True))
_LOOSE_ACCENT = re.compile(rf"([{''.join(_ACCENTS)}])([aeiouycngszAEIOUCSZ])")
_WINGDINGS_BOXES = str.maketrans("\uf0fd\uf0fe", "☒☑")
_LEADER = re.compile(r"(?: ?\.){6,} ?")


def text_runs(words: list[Word], rules: Rules | None = None) -> list[TextRun]:
    runs: list[TextRun] = []
    for line in _drawn_lines(words):
        if line[0].text == "o" and line[0].style.monospace and not line[-1].style.monospace:
            line[0].text = "•"  # Word's second-level bullet
        groups = list(_split_at_gaps(line, rules if rules and rules.down else None))
        for group in groups:
            if run := text_run(group, len(runs)):
                run.words = group if groups[1:] else ()
                runs.append(run)
    return runs


def text_run(words: list[Word], order: int) -> TextRun | None:
    """The run of these words, unless they show nothing."""
    if not (text := _text(words)):
        return None
    middle = max(words, key=lambda word: len(word.text)) if len(words) < 4 else words[len(words) // 2]
    return TextRun(text, words[0].left, words[-1].right, middle.top, middle.bottom, main_style(words), order)


def _drawn_lines(words: list[Word]) -> Iterator[list[Word]]:
    """Words that are drawn one after another at one height, each sorted from left to right."""
    start = 0
    for index in range(1, len(words) + 1):
        if index < len(words):
            before, word = words[index - 1], words[index]
            if word.top == before.top and word.left >= before.right:
                continue
            is_in_line = is_level(before, word) or is_level(words[start], word)
            if is_in_line and (word.left >= before.right or not _overprints(words[start], before, word)):
                continue
        yield sorted(words[start:index], key=lambda word: word.left)
        start = index


def _overprints(first: Word, last: Word, word: Word) -> bool:
    """Whether a word is drawn over the line so far, as a cell is over a neighbour that is too long for its column."""
    is_accent = min(len(last.text), len(word.text)) == 1 and not word.text.isdigit()
    is_same_size = word.style.size == last.style.size
    return is_same_size and not is_accent and first.left < word.left < last.right - 0.3 * word.style.size


def _split_at_gaps(line: list[Word], rules: Rules | None) -> Iterator[list[Word]]:
    while line and line[-1].text.isspace():
        line.pop()
    if not line:
        return
    gaps = [after.left - before.right for before, after in pairwise(line)]
    widest = _widest_space(line, gaps)
    start = 0
    for index, gap in enumerate(gaps, 1):
        if gap > widest:
            is_edge = not (index == 1 and _is_marker(line[0], gap))
        else:
            is_edge = rules is not None and _is_ruled_off(line[index], gap, rules)
        if is_edge:
            yield line[start:index]
            start = index
    yield line[start:]


def _is_ruled_off(word: Word, gap: float, rules: Rules) -> bool:
    return gap > 0.35 * word.style.size and rules.divide(word.left - gap, word.left, (word.top + word.bottom) / 2)


def _widest_space(line: list[Word], gaps: list[float]) -> float:
    style = line[len(line) // 2].style
    widest = style.size * (1.5 if style.monospace else 0.7)
    if len(gaps) >= 2 and max(gaps) > widest and 3 * sum(word.text.islower() for word in line) >= len(line):
        spaces = sorted(gap for gap in gaps if gap > 0.15 * style.size)
        usual = spaces[(len(spaces) - 1) // 2]
        # Justified prose stretches all its spaces, and most after a full stop. A table's row has plain ones too.
        if usual < 1.5 * style.size and usual < 2 * spaces[len(spaces) // 4]:
            return max(0.9 * style.size, widest, 1.8 * usual)
    return widest


def _is_marker(word: Word, gap: float) -> bool:
    return gap < 3 * word.style.size and LIST_MARKER.fullmatch(word.text + " ") is not None


def _text(words: list[Word]) -> str:
    base = words[0]
    pieces = [base.text]
    if len(words) > 1 and base.text.isdigit() and _is_raised(base, words[1]):  # the number that opens a footnote
        base, pieces = words[1], [RAISE, base.text, LEVEL]
    for before, word in pairwise(words):
        gap = word.left - before.right
        if word.bottom == base.bottom and word.spaced:  # as nearly all are
            pieces += (" ", word.text)
            base = word
        elif word.style.size < base.style.size and gap < 0.3 * base.style.size and _is_lowered(word, base):
            pieces += [LOWER, word.text, LEVEL]
        elif word.bottom < base.bottom and gap < 0.6 * base.style.size and _is_raised(word, base):
            space = " " * (gap > 0.2 * before.style.size)
            pieces += [space, RAISE, word.text, LEVEL] if before is base else [RAISE, space, word.text, LEVEL]
        else:
            pieces += [" ", word.text] if word.spaced or gap > 0.15 * word.style.size else [word.text]
            base = word
    text = with_raised_text_apart("".join(pieces))
    if has_right_to_left(text):
        text = logical_text([word for word in words if word.text])
    if not (text.isascii() and text.isprintable()):
        text = _normalized(text)
    return " ".join(_LEADER.sub(" … ", text).split())


def _is_raised(word: Word, base: Word) -> bool:
    is_smaller = 0.4 * base.style.size < word.style.size < 0.92 * base.style.size
    is_shifted = word.style == base.style and word.text.isdigit() and not word.spaced
    return (is_smaller or is_shifted) and base.bottom - word.bottom > 0.22 * base.style.size and base.index >= 0


def _is_lowered(word: Word, base: Word) -> bool:
    return not word.spaced and word.bottom - base.bottom > 0.03 * base.style.size


def _normalized(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _UNPRINTABLE.sub("", text).replace("\ufffe", "-").replace("\x7f", "•")
    text = with_tick_boxes(text.translate(_WINGDINGS_BOXES)).rstrip()
    text = text[:-1].replace("\u00ad", "-") + text[-1:]  # some fonts give every hyphen as a soft one
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _LOOSE_ACCENT.sub(_accented, text)
    return unicodedata.normalize("NFC", _SPACE_IN_CJK.sub("", text))


def _accented(match: re.Match[str]) -> str:
    """Joins an accent to the letter after it, as TeX draws them apart. But "it´s" holds an apostrophe."""
    return match[0] if match[0] == "´s" else match[2] + _ACCENTS[match[1]]
