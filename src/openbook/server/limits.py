"""How much a caller may send, how often, and how slowly."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BYTES_PER_MB = 1_000_000
_LEAST_BYTES_A_SECOND = 2000
_AT_ONCE_SECONDS = 0.02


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


class BodyDeadline:
    """Answers 408 if a request's body stalls for `seconds`, or trickles. `on_late_body` may refuse it at its end."""

    def __init__(self, app: ASGIApp, seconds: float, on_late_body: Callable[[], Awaitable[None]]) -> None:
        self._app, self._seconds, self._on_late_body = app, seconds, on_late_body
        self._started = time.monotonic()
        self._deadline: float | None = self._started + seconds
        """None once the whole body is here."""
        self._refusal: Exception | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # An application turns a failure to read into an error of its own, which this one replaces.
        async def send_unless_refused(message: Message) -> None:
            if self._refusal is None:
                await send(message)

        if not _has_body(scope):
            self._deadline = None
        try:
            await self._app(scope, lambda: self._receive(receive), send_unless_refused)
        finally:
            if self._refusal:
                raise self._refusal

    async def _receive(self, receive: Receive) -> Message:
        if self._deadline is None:
            return await receive()
        try:
            message = await self._in_time(receive, self._deadline)
            if self._deadline is None and time.monotonic() - self._started > _AT_ONCE_SECONDS:
                await self._on_late_body()
        except Exception as error:
            self._refusal = error
            raise
        return message

    async def _in_time(self, receive: Receive, deadline: float) -> Message:
        try:
            message = await asyncio.wait_for(receive(), max(deadline - time.monotonic(), _AT_ONCE_SECONDS))
        except TimeoutError:
            reason = f"The body did not come within `body_timeout` ({self._seconds:g} s). Send it again."
            raise HTTPException(408, reason, {"Connection": "close"}) from None
        earned = deadline + len(message.get("body", b"")) / _LEAST_BYTES_A_SECOND
        self._deadline = min(earned, time.monotonic() + self._seconds) if message.get("more_body") else None
        return message


def _has_body(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    return "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
