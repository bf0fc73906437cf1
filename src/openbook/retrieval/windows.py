"""Picks the part of a chunk that the reranker reads. Its time grows with the text's length."""

import re
from collections.abc import Mapping

from openbook.text.words import stems

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])")


def best_window(prose: str, idf: Mapping[str, float], language: str, longest: int) -> str:
    """The run of sentences, up to `longest` characters, that has the most of the query's words, by their idf."""
    if len(prose) <= longest:
        return prose
    sentences = _SENTENCE_END.split(prose)
    found = [idf.keys() & stems(sentence, language) for sentence in sentences]
    windows = []
    for first in range(len(sentences)):
        last, length = first + 1, len(sentences[first])
        while last < len(sentences) and length + len(sentences[last]) < longest:
            last, length = last + 1, length + len(sentences[last]) + 1
        words = [word for each in found[first:last] for word in sorted(each)]
        weight = sum(idf[word] for word in dict.fromkeys(words)) + 0.1 * sum(idf[word] for word in words)
        windows.append((round(weight, 6), -first, " ".join(sentences[first:last])))
    return max(windows)[2]
