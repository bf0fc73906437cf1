"""Runs the synchronous core on a bounded queue, and stops the work of a client that has left."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from threading import Event
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

T = TypeVar("T")
_DONE = object()


def _gone() -> HTTPException:
    return HTTPException(499, "The client left.")


async def _disconnect_of(request: Request) -> None:
    """Wait until the client has hung up."""
    while (await request.receive())["type"] != "http.disconnect":
        pass


class WorkQueue:
    """A pool of threads with a bounded queue. Each piece of work is passed an event, set once its client has left."""

    def __init__(self, threads: int, max_queue: int) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="openbook-request")
        self._capacity = threads + max_queue
        self.in_flight = 0

    async def call(self, request: Request | None, work: Callable[[Event], T]) -> T:
        """Run work on a thread, and return its result."""
        [result] = [piece async for piece in self.stream(request, lambda has_left: [work(has_left)])]
        return result

    async def stream(self, request: Request | None, work: Callable[[Event], Iterable[T]]) -> AsyncIterator[T]:
        """Iterate over work on a thread."""
        if self.in_flight >= self._capacity:
            raise HTTPException(503, "The server is busy, and its queue is full. Try again.", {"Retry-After": "2"})
        loop = asyncio.get_running_loop()
        results = asyncio.Queue[Any]()  # the pieces, and then _DONE or an exception
        has_left = Event()

        def deliver(item: object) -> None:
            if item is _DONE or isinstance(item, Exception):
                self.in_flight -= 1
            results.put_nowait(item)

        def run() -> None:
            last: object = _DONE
            try:
                if not has_left.is_set():
                    for piece in work(has_left):
                        loop.call_soon_threadsafe(deliver, piece)
            except Exception as error:
                last = error
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(deliver, last)

        async def watch_for_disconnect() -> None:
            if request is not None:
                await _disconnect_of(request)
                results.put_nowait(_gone())
                has_left.set()

        self.in_flight += 1
        self._threads.submit(copy_context().run, run)  # which has the span that the request came with
        watcher = asyncio.create_task(watch_for_disconnect())
        try:
            while (item := await results.get()) is not _DONE:
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            has_left.set()
            watcher.cancel()
