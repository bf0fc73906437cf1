"""How much a caller may send, and how often."""

import math
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive


class RateLimit:
    """A token bucket for each key, which holds one minute's requests."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str | None, tuple[float, float]] = {}

    def take(self, key: str | None) -> None:
        now, per_second = time.monotonic(), self._per_minute / 60
        left, then = self._buckets.get(key, (self._per_minute, now))
        if (left := min(self._per_minute, left + (now - then) * per_second)) < 1:
            raise HTTPException(
                429,
                f"This key is past `requests_per_minute` ({self._per_minute:,}). Slow down.",
                {"Retry-After": str(math.ceil((1 - left) / per_second))},
            )
        self._buckets[key] = left - 1, now


def bounded(receive: Receive, headers: Headers, megabytes: float, setting: str) -> Receive:
    """Refuses a body by its stated length before any is read, and one that states none as it passes the limit."""
    left = megabytes * 1_000_000
    too_large = HTTPException(413, f"The request is larger than `{setting}` ({megabytes:g} MB). Send less.")
    if float(headers.get("content-length", 0)) > left:
        raise too_large

    async def counted() -> Message:
        nonlocal left
        message = await receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return counted
