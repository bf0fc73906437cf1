"""Tells a watermark from the page's own text."""

from collections import Counter
from collections.abc import Callable

from openbook.formats.pdf.layout import Word

_LARGE_SLANTED = 18
_LARGE_LEVEL = 36
_REPEATS = 3


def slanted_labels(words: list[Word], is_pale: Callable[[Word], bool]) -> str:
    """What slanted words say, such as a chart's labels, without those that are large, pale or tiled over the page."""
    words = [word for word in words if word.style.size < _LARGE_SLANTED and not is_pale(word)]
    counts = Counter(word.text for word in words)
    if min(counts.values(), default=0) >= _REPEATS:
        return ""
    return "".join(" " * (word.spaced or len(word.text) > 1) + word.text for word in words).strip()


def without_level_watermark(words: list[Word], is_pale: Callable[[Word], bool]) -> list[Word]:
    """Leaves out huge pale words that lie over or under others."""
    pale = [word for word in words if word.style.size >= _LARGE_LEVEL and is_pale(word)]
    if not pale:
        return words
    top, bottom = min(word.top for word in pale), max(word.bottom for word in pale)
    left, right = min(word.left for word in pale), max(word.right for word in pale)
    small = (word for word in words if word.style.size < _LARGE_LEVEL / 2)
    if sum(top < word.top and word.bottom < bottom and left < word.left < right for word in small) < _REPEATS:
        return words
    marks = set(map(id, pale))
    return [word for word in words if id(word) not in marks]
