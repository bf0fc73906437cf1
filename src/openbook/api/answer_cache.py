"""Keeps answers in memory, for questions that come again."""

import hashlib
import pickle
from threading import Lock

from cachetools import LRUCache

from openbook.types import Answer, Stage, Usage

CACHE_STAGE = "cache"


class AnswerCache:
    """Up to so many megabytes of answers. They are kept as bytes, so that no caller can change another's."""

    def __init__(self, megabytes: float) -> None:
        self._answers: LRUCache[bytes, bytes] = LRUCache(megabytes * 2**20, len)
        self._lock = Lock()

    def get(self, key: str, lookup: Stage) -> Answer | None:
        """The answer as it was, but that its stages now took no time or money, and that `lookup` follows them."""
        with self._lock:
            kept = self._answers.get(_digest(key))
        if kept is None:
            return None
        answer: Answer = pickle.loads(kept)
        for stage in answer.trace.stages:
            stage.ms, stage.usage = 0.0, Usage()
        answer.trace.stages.append(lookup)
        answer.usage = Usage()
        return answer

    def put(self, key: str, answer: Answer) -> None:
        kept = pickle.dumps(answer)
        if len(kept) <= self._answers.maxsize:
            with self._lock:
                self._answers[_digest(key)] = kept


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode("utf-8", "surrogatepass")).digest()
