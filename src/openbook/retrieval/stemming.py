"""The stems of a chunk, which several stages of a search ask for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from openbook.core.records import Hit
from openbook.retrieval.candidates import label
from openbook.text.words import ENGLISH, stems

_BREAK = re.compile(r"[.!?]\s+(?![a-z\d])|[。！？]|\n(?=[\n|*#-])")  # cruder than `sentences`, and ten times as fast


class Stemmed(NamedTuple):
    sentences: Sequence[Sequence[str]]
    stems: frozenset[str]


def stemmed_text(hit: Hit, language: str = ENGLISH) -> Stemmed:
    return _stemmed(hit.text, language)


def label_stems(hit: Hit, language: str = ENGLISH) -> frozenset[str]:
    """Those of its label and its table header."""
    return _stemmed(f"{label(hit)} {hit.chunk.table_header}", language).stems


@lru_cache(256)  # enough for one search
def _stemmed(text: str, language: str) -> Stemmed:
    sentences = [stems(sentence, language) for sentence in _BREAK.split(text)]
    return Stemmed(sentences, frozenset().union(*sentences))
