"""How much a caller may send, and how often."""

import math
import time
from collections import OrderedDict

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BYTES_PER_MB = 1_000_000


class RateLimit:
    """A token bucket for each caller, which holds one minute's requests."""

    def __init__(self, setting_name: str, per_minute: int) -> None:
        self._setting_name, self._per_minute = setting_name, per_minute
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        """By caller's id: the tokens left, and when they were counted. The oldest comes first."""

    def take(self, caller_id: str) -> None:
        """Spend a token of the caller's, or raise a 429 that says when the next is due."""
        now = time.monotonic()
        per_second = self._per_minute / 60
        tokens, counted_at = self._buckets.get(caller_id, (self._per_minute, now))
        tokens = min(self._per_minute, tokens + (now - counted_at) * per_second)
        if tokens < 1:
            raise HTTPException(
                429,
                f"This caller is past `{self._setting_name}` ({self._per_minute:,}). Slow down.",
                {"Retry-After": str(math.ceil((1 - tokens) / per_second))},
            )
        self._buckets[caller_id] = tokens - 1, now
        self._buckets.move_to_end(caller_id)
        while next(iter(self._buckets.values()))[1] < now - 60:  # it is full again, and so is as good as none
            self._buckets.popitem(last=False)


class BodyLimit:
    """Starlette's limit on a request's body, with an error that names the setting in place of its bare 413."""

    def __init__(self, app: ASGIApp, setting_name: str, megabytes: float) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_body_size=int(megabytes * BYTES_PER_MB))
        self._message = f"The request is larger than `{setting_name}` ({megabytes:g} MB). Send less."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette would first run a route that reads no body, so a refused DELETE would still delete.
        if int(Headers(scope=scope).get("content-length", 0)) > self._app.max_body_size:
            raise HTTPException(413, self._message)
        is_refused = False

        async def send_unless_refused(message: Message) -> None:
            nonlocal is_refused
            if message.get("status") == 413:
                is_refused = True
            if not is_refused:
                await send(message)

        await self._app(scope, receive, send_unless_refused)
        if is_refused:
            raise HTTPException(413, self._message)
