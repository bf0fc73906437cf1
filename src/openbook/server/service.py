"""What the routes and the MCP tools share: the knowledge base, the ways in, the queues and the records."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Event
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Depends, Request

from openbook.access.gate import Gate
from openbook.access.sites import checked_origins, checked_public_url
from openbook.activity.usage import record_question
from openbook.api.backend import Backend
from openbook.api.backend_view import BackendView
from openbook.core.activity import timestamp
from openbook.core.cpu import usable_cores
from openbook.server.limits import RateLimit
from openbook.server.metrics import Metrics
from openbook.server.placing import NameLocks
from openbook.server.recent import RecentAnswers
from openbook.server.replies import logged_if_unstored
from openbook.server.syncs import Syncs
from openbook.server.work import WorkQueue
from openbook.types import Answer, Passages

_SECONDS_BETWEEN_EXPIRIES = 3600


class Service:
    """Runs searches and questions on worker threads, and counts them. `request` is watched for a client that leaves."""

    def __init__(
        self, kb: Backend, *, url: str = "http://127.0.0.1", is_loopback: bool = True, feedback_file: Path | None = None
    ) -> None:
        self.kb = kb
        self.settings = settings = kb.settings()
        self.url = checked_public_url(settings.public_url) if settings.public_url else url
        """Where users reach it, with no `/` at the end."""
        self.gate = Gate(kb.store, settings, self.url, is_loopback=is_loopback)
        self.widget_origins = checked_origins(settings.widget_origins, "widget_origins")
        self.cors_origins = checked_origins(settings.cors_origins, "cors_origins")
        self.rate_limit = RateLimit("requests_per_minute", settings.requests_per_minute)
        self.visitor_limit = RateLimit("widget_requests_per_minute", settings.widget_requests_per_minute)
        self.feedback_file = feedback_file or (kb.folder or Path.cwd()) / "feedback.jsonl"
        llm_threads = 0 if settings.llm == "none" else settings.concurrency
        self.queries = WorkQueue(usable_cores() + 1 + llm_threads, settings.max_queue)
        self.reads = WorkQueue(2, settings.max_queue)
        """Apart from the queries, so that opening a citation does not wait behind other people's questions."""
        self.downloads = WorkQueue(settings.concurrency, settings.max_queue)
        """Apart from the reads, as an original may come from a source that is slow."""
        self.writes = WorkQueue(2, settings.max_queue)
        self.upload_names = NameLocks()
        self.syncs = Syncs(kb)
        self.indexing: dict[str, Any] | None = None
        """How far the sync at the start has come. It has no counts, as it is for users who see only some files."""
        self.recent_answers = RecentAnswers()
        self.metrics = Metrics()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Erase what has expired, now and every hour, for as long as the block runs."""

        async def keep_expiring() -> None:
            while True:
                await to_thread.run_sync(self._expire)
                await asyncio.sleep(_SECONDS_BETWEEN_EXPIRIES)

        expiring = asyncio.create_task(keep_expiring())
        try:
            yield
        finally:
            expiring.cancel()
            await to_thread.run_sync(self.syncs.close)

    def show_indexing(self, task: str, done: int, total: int | None) -> None:
        self.indexing = {"task": task, "percent": 100 * done // total if total else None}

    def end_indexing(self) -> None:
        self.indexing = None

    async def search(self, request: Request | None, view: BackendView, query: str, **options: Any) -> Passages:
        found = await self.queries.call(request, lambda has_left: view.search(query, cancel=has_left, **options))
        self.metrics.count_stages(found.trace)
        return found

    async def ask(self, request: Request | None, view: BackendView, question: str, **options: Any) -> Answer:
        started = time.monotonic()

        def answered(has_left: Event) -> Answer:
            answer = view.ask(question, cancel=has_left, **options)
            self._record(question, answer, started)
            return answer

        return await self.queries.call(request, answered)

    def stream(self, request: Request, view: BackendView, question: str, **options: Any) -> AsyncIterator[str | Answer]:
        started = time.monotonic()

        def pieces(has_left: Event) -> Iterator[str | Answer]:
            for piece in view.stream(question, cancel=has_left, **options):
                if isinstance(piece, Answer):
                    self._record(question, piece, started)
                yield piece

        return self.queries.stream(request, pieces)

    def _record(self, question: str, answer: Answer, started: float) -> None:
        self.metrics.count_answer(answer)
        seconds, keeps_text = time.monotonic() - started, self.settings.keep_questions_days > 0
        with logged_if_unstored("A question was not counted"):
            record_question(self.kb.store, question, answer, seconds, keeps_text=keeps_text)

    def _expire(self) -> None:
        with logged_if_unstored("Old questions were not erased"), self.kb.store.activity(writes=True) as activity:
            activity.expire(timestamp(days=-self.settings.keep_questions_days))


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
