"""Corrects typos in a query from the words of the documents that the asker may see."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from string import ascii_lowercase

from openbook.retrieval.candidates import Ranking, labelled_text
from openbook.retrieval.retriever import Retriever
from openbook.retrieval.stemming import stemmed_text
from openbook.text.words import ENGLISH, STOP_WORDS, stems

_WORD = re.compile(r"(?<![\w.@/-])[A-Za-z]{4,30}(?![\w@/-])")
_CHUNKS_SAMPLED = 50
_BEST = 5  # chunks, whose words need no looking up
_GUESSED_LENGTHS = range(5, 13)


def correct_spelling(retriever: Retriever, ranking: Ranking) -> Ranking:
    if retriever.settings.mode != "hybrid" or ranking.language != ENGLISH:
        return ranking

    in_best_chunks = set().union(*(stemmed_text(candidate.hit).stems for candidate in ranking.candidates[:_BEST]))

    def is_in_view(word: str) -> bool:
        return bool(retriever.searcher.search_keywords(word, retriever.scope, 1))

    def common(words: list[str]) -> list[str]:
        return [word for word, tokens in zip(words, retriever.embedder.count_tokens(words), strict=True) if tokens == 1]

    def is_known(word: str) -> bool:
        return in_best_chunks.issuperset(stems(word)) or bool(common([word])) or is_in_view(word)

    def guesses(word: str) -> list[str]:
        # A slip in a query's only telling word keeps the chunks that have it from being found.
        found = [each for each in common(_without_a_slip(word)) if is_in_view(each)]
        return found if len(found) == 1 else []

    texts = (labelled_text(candidate.hit) for candidate in ranking.candidates[:_CHUNKS_SAMPLED])
    return replace(ranking, query=respell(ranking.query, texts, is_known, guesses))


def respell(
    query: str, texts: Iterable[str], is_known: Callable[[str], bool], guesses: Callable[[str], list[str]]
) -> str:
    """Replace each unknown word by the nearest word of the texts, if one is near enough, or else by a guess."""
    unknown = {word for word in _WORD.findall(query) if not word.isupper() and not is_known(word.lower())}
    if not unknown:
        return query
    vocabulary = Counter(re.findall(r"[a-z]{3,}", " ".join(texts).lower())) + Counter(STOP_WORDS)
    corrections = {}
    for word in unknown:
        near = [other for other in vocabulary if _is_typo(word.lower(), other)]
        if not near and word.islower() and len(word) in _GUESSED_LENGTHS:
            near = guesses(word)
        if near and stems(word) not in map(stems, near):
            corrections[word] = max(
                near, key=lambda other: (-_edit_distance(word.lower(), other), vocabulary[other], other)
            )
    return _WORD.sub(lambda word: corrections.get(word[0], word[0]), query)


def _without_a_slip(word: str) -> list[str]:
    """What it would be with a letter put back, or two neighbours swapped back. First letters are seldom wrong."""
    added = (word[:n] + letter + word[n:] for n in range(1, len(word)) for letter in ascii_lowercase)
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1))
    return sorted({*added, *swapped})


def _is_typo(typed: str, word: str) -> bool:
    """Whether one may be a typo for the other. "paternity" is none for "maternity", nor "dads" for "days"."""
    if len(typed) == len(word) < 7 and sorted(typed) != sorted(word):
        return False
    allowed = 2 if len(typed) >= 9 else 1
    return typed[0] == word[0] and abs(len(typed) - len(word)) <= allowed and _edit_distance(typed, word) <= allowed


def _edit_distance(one: str, other: str) -> int:
    """Count the letters added, dropped, changed, or swapped with a neighbour (Damerau 1964)."""
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, start=1):
        row = [i]
        for j, other_letter in enumerate(other, start=1):
            best = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != other_letter))
            is_swap = i > 1 and j > 1 and letter == other[j - 2] and one[i - 2] == other_letter
            row.append(min(best, rows[-2][j - 2] + 1) if is_swap else best)
        rows.append(row)
    return rows[-1][-1]
