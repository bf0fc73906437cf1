"""/v1/search and /v1/ask."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import Request, Response
from pydantic import BaseModel, Field

from openbook.server.access import CallerDep, ViewDep
from openbook.server.conversations import conversations_of
from openbook.server.fields import History, K, Question, StrictModel, Where, as_messages
from openbook.server.replies import logged_if_unstored, reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.server.streams import event, event_stream
from openbook.types import Answer, Passage, Stage, Trace

_CANDIDATES_SHOWN = 10
router = guarded_router("/v1")


class _SearchOptions(StrictModel):
    k: K = None
    where: Where = None
    mode: Literal["hybrid", "dense", "keyword"] | None = None
    rerank: bool | None = None
    history: History = None

    def options(self) -> dict[str, Any]:
        """The keyword arguments for `search` or `ask`."""
        given = {name: getattr(self, name) for name in _SearchOptions.model_fields}
        return given | {"history": as_messages(self.history)}


class SearchRequest(_SearchOptions):
    query: Question


class AskRequest(_SearchOptions):
    question: Question
    stream: bool = False
    conversation: Annotated[
        str | None,
        Field(
            pattern=r"^[^\x00-\x1f]+$",
            max_length=200,
            description="An id of your choice, to store the turn under. Its turns are the default `history`.",
        ),
    ] = None


class Found(BaseModel):
    passages: list[Passage]
    trace: Trace


@router.post("/search", response_model=Found)
@requires("read")
async def search(body: SearchRequest, request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """The passages that best match a query."""
    passages = await service.search(request, view, body.query, **body.options())
    return reply({"passages": passages, "trace": _trace_json(passages.trace)})


@router.post("/ask", response_model=Answer)
@requires("read")
async def ask(body: AskRequest, request: Request, caller: CallerDep, view: ViewDep, service: ServiceDep) -> Response:
    """A cited answer, or a refusal. With `stream`: `delta` events that add up to its text, then an `answer` event."""
    options = body.options()
    conversation = body.conversation if service.settings.keep_questions_days else None
    if conversation:
        history = await to_thread.run_sync(lambda: conversations_of(caller, view).history(conversation))
        options["history"] = history if body.history is None else options["history"]

    def save(conversation: str, answer: Answer) -> str | None:
        with logged_if_unstored("A turn was not saved"):
            return conversations_of(caller, view).add(conversation, body.question, answer)
        return None

    async def finished(answer: Answer) -> dict[str, Any]:
        service.recent_answers.add(caller, body.question, answer)
        turn = await to_thread.run_sync(save, conversation, answer) if conversation else None
        return _answer_json(answer) | ({"turn": turn} if body.conversation else {})

    async def events(pieces: AsyncIterator[str | Answer]) -> AsyncIterator[bytes]:
        async for piece in pieces:
            yield event({"delta": piece}, "delta") if isinstance(piece, str) else event(await finished(piece), "answer")

    if body.stream:
        pieces = service.stream(request, view, body.question, **options)
        return await event_stream(events(pieces), service.settings.heartbeat_seconds)
    return reply(await finished(await service.ask(request, view, body.question, **options)))


def _answer_json(answer: Answer) -> dict[str, Any]:
    return vars(answer) | {"trace": _trace_json(answer.trace)}


def _trace_json(trace: Trace) -> dict[str, Any]:
    return vars(trace) | {"stages": [_stage_json(stage) for stage in trace.stages]}


def _stage_json(stage: Stage) -> dict[str, Any]:
    """A stage with its best candidates, and a count of them all."""
    candidates = [vars(candidate) for candidate in stage.candidates[:_CANDIDATES_SHOWN]]
    if stage.name == "keyword":  # BM25's scores would tell how rare a word is in documents out of view
        candidates = [candidate | {"score": None} for candidate in candidates]
    return vars(stage) | {"count": len(stage.candidates), "candidates": candidates}
