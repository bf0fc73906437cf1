"""Takes out the words that a line is drawn through."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from openbook.formats.pdf.layout import Rule, Word

# Where in a word's height, from its top, a line strikes it out. Lower ones underline it.
_HIGHEST, _LOWEST = 0.35, 0.72


def without_struck(
    words: list[Word], across: Sequence[Rule], letters: Callable[[Word], Iterable[Word]]
) -> list[Word] | None:
    """The words and parts of words that stand, or None if nothing is struck out."""
    crossed: dict[Rule, list[int]] = defaultdict(list)
    for number, word in enumerate(words if across else ()):
        height = word.bottom - word.top
        first, last = (bisect_left(across, (word.top + share * height,)) for share in (_HIGHEST, _LOWEST))
        for rule in across[first:last]:
            if _overlap(rule, word) > 0.2 * word.style.size:
                crossed[rule].append(number)
    strikes: dict[int, list[Rule]] = defaultdict(list)
    for rule, numbers in crossed.items():
        if _keeps_to_text(rule, [words[number] for number in numbers]):
            for number in numbers:
                strikes[number].append(rule)
    if not strikes:
        return None
    return list(_standing(words, strikes, letters))


def _keeps_to_text(rule: Rule, words: list[Word]) -> bool:
    """Whether a line starts and ends with the words that it crosses. A border or a chart's grid goes on past them."""
    reach = words[0].style.size
    left, right = min(word.left for word in words), max(word.right for word in words)
    covered = sum(_overlap(rule, word) for word in words)
    return left - reach <= rule.start and rule.end <= right + reach and covered > 0.4 * (rule.end - rule.start)


def _standing(
    words: list[Word], strikes: dict[int, list[Rule]], letters: Callable[[Word], Iterable[Word]]
) -> Iterator[Word]:
    """What is struck out stays as a blank, so that its sentence is not cut in two at the gap."""
    for number, word in enumerate(words):
        if number not in strikes:
            yield word
            continue
        for letter in letters(word):
            middle = (letter.left + letter.right) / 2
            if any(rule.start <= middle <= rule.end for rule in strikes[number]):
                letter.text = ""
            yield letter


def _overlap(rule: Rule, word: Word) -> float:
    return min(rule.end, word.right) - max(rule.start, word.left)
