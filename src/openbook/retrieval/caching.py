"""Keeps the reranker's scores between the stages or searches that would compute them again."""

import hashlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from openbook.core.protocols import Reranker, is_local


class _Entry(NamedTuple):
    score: float
    seconds: float


class CachingReranker:
    """A reranker that scores each pair of a query and a text once."""

    def __init__(self, reranker: Reranker, name: str) -> None:
        self._reranker, self.stands_for = reranker, name
        self.is_local = is_local(reranker)
        self._cache: dict[bytes, _Entry] = {}
        self.seconds_saved = 0.0
        """What the cached scores first cost, so that a latency can be given as if there were no cache."""

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        keys = [hashlib.blake2b(ascii((query, text)).encode(), digest_size=16).digest() for text in texts]
        self.seconds_saved += sum(self._cache[key].seconds for key in keys if key in self._cache)
        misses = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._cache}
        if misses:
            started = time.perf_counter()
            scores = self._reranker.score(query, list(misses.values()))
            seconds_each = (time.perf_counter() - started) / len(misses)
            for key, score in zip(misses, scores, strict=True):
                self._cache[key] = _Entry(score, seconds_each)
        return [self._cache[key].score for key in keys]
