"""Sentences, as ranges of a text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

from openbook.text.markdown import WRAPPED_LINE_CHARS
from openbook.text.outline import ITEM_MARK, Block, Range, outline, trim
from openbook.text.words import well_formed

# sentencex never cuts inside quotes, brackets or a bulleted item, so it is not shown their marks. A long quotation
# would be one sentence, and a streamed one would be cut differently before it closed.
_HIDDEN = re.compile(r"""["“”„«»‹›「」『』《》()（）\[\]*_`•▪◦‣\r\n]|['‘’](?:(?!\w)|(?<!\w.))""")
# What sentencex would take for an abbreviation or an initial: "(b).", "The answer is no.", "Ask me.", "Wait 2 h."
_NO_ABBREVIATION = re.compile(r"""(?:["'”’)\]*_`] ?|\b(?:[Nn]o|me)(?!\.\s+\d)|\d [hms])\.""")
_AFTER_STOP = re.compile(r"""(?P<closers>(?:["'”’»)\]*_]|\[\d+\])*+)\s++(?P<next>\S)""")
_BEFORE_A_NUMBER = re.compile(r"\b(?:approx|ca|vol)\.\s+\d", re.IGNORECASE)  # abbreviations that sentencex lacks
_BEFORE_A_ZONE_OR_DAY = re.compile(
    r"(?i:[ap]\.m\.)\s+\(?(?:[A-Z]{1,3}T|UTC|Eastern|Central|Mountain|Pacific"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?)\b"
)
_UNSPACED_STOP = re.compile(r"[。！？؟।]+[」』”’）]*")
_LINE = re.compile(r"(?P<line>[^\r\n]*+)(?:\s*[\r\n]|$)(?=\s*+(?P<next>\S?))")
# On text without spaces, sentencex's time grows with the square of the length, so it gets a window at a time.
_WINDOW_CHARS, _LOOKAHEAD_CHARS = 2000, 100


def sentences(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """Splits one paragraph or list item into sentences. The text may be unfinished."""
    end = len(text) if end is None else end
    mark = ITEM_MARK.match(text, start, end)
    cuts = {start, end}
    cuts.update(_sentence_ends(text, mark.end() if mark else start, end))
    cuts.update(_short_line_ends(text, start, end))
    cuts.update(stop.end() for stop in _UNSPACED_STOP.finditer(text, start, end))  # sentencex misses "。2013年"
    ranges = [trim(text, first, last) for first, last in pairwise(sorted(cuts))]
    return [(first, last) for first, last in ranges if first < last]


def statements(text: str, block: Block) -> list[Range]:
    """Splits a block into the smallest pieces that stand alone: sentences, table rows or lines of code."""
    if block.kind == "paragraph":
        return sentences(text, block.start, block.end)
    if block.kind == "list":
        return [sentence for item in block.parts for sentence in sentences(text, *item)]
    if block.kind == "heading":
        return [(block.start, block.end)]
    return block.parts


def all_statements(text: str) -> list[Range]:
    """Splits a whole text into statements."""
    return [statement for block in outline(text) for statement in statements(text, block)]


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yields sentencex's boundaries, but for those inside a word ("user.Name") or before a small letter."""
    for stop in _stops(text, start, end):
        after = _AFTER_STOP.match(text, stop, end)
        if not after or after["next"].islower() or _BEFORE_A_ZONE_OR_DAY.match(text, max(start, stop - len("a.m."))):
            continue
        if not _BEFORE_A_NUMBER.search(text, max(start, stop - len("approx.")), after.end()):
            yield after.end("closers")


def _stops(text: str, start: int, end: int) -> Iterator[int]:
    """Yields the offset just past each mark at which sentencex ends a sentence."""
    while start < end:
        window = well_formed(text[start : min(end, start + _WINDOW_CHARS)])
        window = _NO_ABBREVIATION.sub(lambda found: ".".rjust(len(found[0]), "%"), window)
        window = _HIDDEN.sub(" ", window)
        boundaries = get_sentence_boundaries("en", window)[:-1]
        stops = [start + found["start_index"] + len(found["text"].rstrip()) for found in boundaries]
        if start + len(window) == end:
            yield from stops
            return
        sure_until = start + _WINDOW_CHARS - _LOOKAHEAD_CHARS
        stops = [stop for stop in stops if start < stop <= sure_until]
        yield from stops
        start = stops[-1] if stops else sure_until


def _short_line_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yields the ends of lines that were broken on purpose, as in an address, and not by wrapping."""
    for found in _LINE.finditer(text, start, end):
        if len(found["line"]) < WRAPPED_LINE_CHARS and not found["next"].islower():
            yield found.end("line")
