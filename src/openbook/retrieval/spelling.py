"""Mends typing slips in a query from the words of the chunks that it found, which the asker may see."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from openbook.text.words import STOP_WORDS, stems

_WORD = re.compile(r"(?<![\w.@/-])[A-Za-z]{4,30}(?![\w@/-])")


def respell(query: str, texts: Iterable[str], is_known: Callable[[str], bool]) -> str:
    """`is_known` tells the words that need no mending: those in the documents, or in a model's vocabulary."""
    doubtful = {word for word in _WORD.findall(query) if not word.isupper() and not is_known(word.lower())}
    if not doubtful:
        return query
    vocabulary = Counter(re.findall(r"[a-z]{3,}", " ".join(texts).lower())) + Counter(STOP_WORDS)
    mended = {}
    for word in doubtful:
        near = [other for other in vocabulary if _is_slip(word.lower(), other)]
        if near and stems(word) not in map(stems, near):
            mended[word] = max(near, key=lambda other: (-_edits(word.lower(), other), vocabulary[other], other))
    return _WORD.sub(lambda word: mended.get(word[0], word[0]), query)


def _is_slip(typed: str, word: str) -> bool:
    """One changed letter makes "maternity" of "paternity" and "days" of "dads", so neither kind counts as a slip."""
    if len(typed) == len(word) < 7 and sorted(typed) != sorted(word):
        return False
    allowed = 2 if len(typed) >= 9 else 1
    return typed[0] == word[0] and abs(len(typed) - len(word)) <= allowed and _edits(typed, word) <= allowed


def _edits(one: str, other: str) -> int:
    """Optimal string alignment: a letter added, dropped, changed, or swapped with its neighbour (Damerau 1964)."""
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, start=1):
        row = [i]
        for j, other_letter in enumerate(other, start=1):
            best = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != other_letter))
            is_swap = i > 1 and j > 1 and letter == other[j - 2] and one[i - 2] == other_letter
            row.append(min(best, rows[-2][j - 2] + 1) if is_swap else best)
        rows.append(row)
    return rows[-1][-1]
