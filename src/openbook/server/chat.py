"""OpenAI's chat API, so that chat clients take Openbook for a model."""

import secrets
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import Request, Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from openbook.core.validation import checked_question
from openbook.errors import InputError
from openbook.server.access import ViewDep
from openbook.server.chat_clients import has_attachments, own_words, reply_to_chore
from openbook.server.chat_markdown import appendix, for_client, without_appendix
from openbook.server.fields import MAX_TURNS
from openbook.server.limits import BYTES_PER_MB
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.server.streams import event, event_stream
from openbook.types import Answer, Usage

_MODEL = {"id": "openbook", "object": "model", "created": 0, "owned_by": "openbook"}
router = guarded_router("/v1")


class ContentPart(BaseModel):
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content or ())


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """A conversation to continue. Other fields, `model` among them, are taken and change nothing."""

    messages: Annotated[list[ChatMessage], Field(min_length=1)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None


@router.get("/models")
@requires("read")
async def list_models() -> Response:
    return reply({"object": "list", "data": [_MODEL]})


@router.get(f"/models/{_MODEL['id']}")
@requires("read")
async def get_model() -> Response:
    return reply(_MODEL)


@router.post("/chat/completions")
@requires("read", "max_chat_mb")
async def complete_chat(body: ChatRequest, request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """Answers the last user message. Its sources or its closest text end the text, and are fields too."""
    if sum(len(message.text) for message in body.messages) > service.settings.max_body_mb * BYTES_PER_MB:
        raise HTTPException(413, "The messages' text is larger than `max_body_mb`. Start a new chat.")
    question, history = _question_and_history(body.messages)
    render = partial(for_client, has_own_sources=has_attachments(body.messages[-1].text))
    if (text := reply_to_chore(question)) is not None:
        if not body.stream:
            return reply(_completion(Answer(text), render))
        pieces = _as_stream(Answer(text))
    elif body.stream:
        pieces = service.stream(request, view, checked_question(question), history=history)
    else:
        answer = await service.ask(request, view, checked_question(question), history=history)
        return reply(_completion(answer, render))
    return await event_stream(
        _completion_chunks(pieces, body.stream_options, render), service.settings.heartbeat_seconds
    )


def _question_and_history(messages: list[ChatMessage]) -> tuple[str, list[dict[str, str]]]:
    """The last user message, and the turns before it without what was appended to them."""
    turns = [message for message in messages if message.role in ("user", "assistant")][-MAX_TURNS:]
    if not turns or turns[-1].role != "user":
        raise InputError("`messages` must end with the user's question.")
    history = [{"role": turn.role, "content": without_appendix(own_words(turn.text))} for turn in turns[:-1]]
    return own_words(turns[-1].text), history


async def _as_stream(answer: Answer) -> AsyncIterator[str | Answer]:
    yield answer.text
    yield answer


def _completion(answer: Answer, render: Callable[[str], str]) -> dict[str, Any]:
    message = {"role": "assistant", "content": render(answer.text + appendix(answer))}
    return {
        **_envelope("chat.completion"),
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": _usage_json(answer.usage),
        **_openbook_fields(answer),
    }


async def _completion_chunks(
    pieces: AsyncIterator[str | Answer], options: StreamOptions | None, render: Callable[[str], str]
) -> AsyncIterator[bytes]:
    envelope = _envelope("chat.completion.chunk")

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
        return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    has_begun = False
    async for piece in pieces:
        if not has_begun:  # not sooner, so that an early error can still set the status
            has_begun = True
            yield event(chunk({"role": "assistant", "content": ""}))
        if isinstance(piece, str):
            yield event(chunk({"content": render(piece)}))
            continue
        yield event(chunk({"content": render(appendix(piece))}))
        yield event(chunk({}, "stop") | _openbook_fields(piece))
        if options and options.include_usage:
            yield event(envelope | {"choices": [], "usage": _usage_json(piece.usage)})
    yield format_sse_event(data_str="[DONE]")


def _envelope(object_type: str) -> dict[str, Any]:
    """The fields that open a new completion, and each of its chunks."""
    completion_id = f"chatcmpl-{secrets.token_hex(12)}"
    return {"id": completion_id, "created": int(time.time()), "model": _MODEL["id"], "object": object_type}


def _openbook_fields(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("citations", "refused", "outcome", "closest", "missing")}


def _usage_json(usage: Usage) -> dict[str, int]:
    total = usage.input_tokens + usage.output_tokens
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": total}
