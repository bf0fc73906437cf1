"""Finds the source sentences behind a sentence that an LLM wrote."""

from collections.abc import Sequence

from openbook.answering.statements import Source, Statement
from openbook.text.words import key_stems, stems

_MOST_STATEMENTS = 3
_LEAST_SHARE = 0.25
_CITED_BONUS = 0.5


def statements_behind(claim: str, cited: Sequence[int], sources: Sequence[Source]) -> list[Statement]:
    """The fewest statements that hold the claim's words. The model's own numbers only break ties."""
    wanted = set(key_stems(claim))
    words = [(s, wanted.intersection(stems(s.prose.text))) for source in sources for s in source.statements]
    left, chosen = set(wanted), list[Statement]()
    while words and len(chosen) < _MOST_STATEMENTS:
        best, held = max(words, key=lambda pair: len(pair[1] & left) + _CITED_BONUS * (pair[0].source.number in cited))
        if len(held & left) < max(2 if chosen else 1, _LEAST_SHARE * len(wanted)):
            break
        chosen.append(best)
        left -= held
    return chosen
