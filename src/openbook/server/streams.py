"""Replies as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from fastapi.sse import EventSourceResponse, format_sse_event
from starlette.responses import Response

from openbook.server.replies import as_http_error, as_json, error_json

_HEARTBEAT = format_sse_event(comment="still working")


def event(data: Any, name: str | None = None) -> bytes:
    """One server-sent event, with its data as JSON."""
    return format_sse_event(data_str=as_json(data), event=name)


async def event_stream(events: AsyncIterator[bytes], heartbeat_seconds: float) -> Response:
    """A response of these events, with a comment in each long silence, so that no proxy gives up on it.

    It starts with its first event or heartbeat. An error until then sets the status, and a later one is an event.
    """
    beating = _with_heartbeats(events, heartbeat_seconds)
    first = await anext(beating)

    async def body() -> AsyncIterator[bytes]:
        try:
            yield first
            async for each in beating:
                yield each
        except Exception as error:
            yield event(error_json(as_http_error(error)), "error")
        finally:
            await beating.aclose()

    return EventSourceResponse(body(), headers={"X-Accel-Buffering": "no"})


async def _with_heartbeats(events: AsyncIterator[bytes], seconds: float) -> AsyncGenerator[bytes, None]:
    async def next_event() -> bytes | None:
        return await anext(events, None)

    while True:
        coming = asyncio.create_task(next_event())
        try:
            while not (await asyncio.wait([coming], timeout=seconds))[0]:
                yield _HEARTBEAT
        finally:
            coming.cancel()
        if (each := coming.result()) is None:
            return
        yield each
