"""OpenAI's chat API, so that chat clients take Openbook for a model."""

import re
import secrets
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Request, Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from openbook.core.validation import checked_question
from openbook.errors import InputError
from openbook.server.access import ViewDep
from openbook.server.chat_clients import own_words, reply_to_chore
from openbook.server.fields import MAX_TURNS
from openbook.server.limits import BYTES_PER_MB
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.server.streams import event, event_stream
from openbook.types import Answer, Citation, Usage

_MODEL = {"id": "openbook", "object": "model", "created": 0, "owned_by": "openbook"}
_REFERENCES_HEADING = "\n\nSources:\n"
_CLOSEST_HEADING = "\n\nThe closest text, from "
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
    if (text := reply_to_chore(question)) is not None:
        if not body.stream:
            return reply(_completion(Answer(text)))
        pieces = _as_stream(Answer(text))
    elif body.stream:
        pieces = service.stream(request, view, checked_question(question), history=history)
    else:
        return reply(_completion(await service.ask(request, view, checked_question(question), history=history)))
    return await event_stream(_completion_chunks(pieces, body.stream_options), service.settings.heartbeat_seconds)


def _question_and_history(messages: list[ChatMessage]) -> tuple[str, list[dict[str, str]]]:
    """The last user message, and the turns before it without what was appended to them."""
    turns = [message for message in messages if message.role in ("user", "assistant")][-MAX_TURNS:]
    if not turns or turns[-1].role != "user":
        raise InputError("`messages` must end with the user's question.")
    history = [{"role": turn.role, "content": _without_appendix(own_words(turn.text))} for turn in turns[:-1]]
    return own_words(turns[-1].text), history


async def _as_stream(answer: Answer) -> AsyncIterator[str | Answer]:
    yield answer.text
    yield answer


def _completion(answer: Answer) -> dict[str, Any]:
    message = {"role": "assistant", "content": _escape_images_and_html(answer.text + _appendix(answer))}
    return {
        **_envelope("chat.completion"),
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": _usage_json(answer.usage),
        **_openbook_fields(answer),
    }


async def _completion_chunks(
    pieces: AsyncIterator[str | Answer], options: StreamOptions | None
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
            yield event(chunk({"content": _escape_images_and_html(piece)}))
            continue
        yield event(chunk({"content": _escape_images_and_html(_appendix(piece))}))
        yield event(chunk({}, "stop") | _openbook_fields(piece))
        if options and options.include_usage:
            yield event(envelope | {"choices": [], "usage": _usage_json(piece.usage)})
    yield format_sse_event(data_str="[DONE]")


def _envelope(object_type: str) -> dict[str, Any]:
    """The fields that open a new completion, and each of its chunks."""
    completion_id = f"chatcmpl-{secrets.token_hex(12)}"
    return {"id": completion_id, "created": int(time.time()), "model": _MODEL["id"], "object": object_type}


def _appendix(answer: Answer) -> str:
    """The Markdown that follows an answer's text, since a chat client shows no other field."""
    if answer.closest is None:
        return _references(answer)
    quoted = "\n".join(f"> {line}" for line in answer.closest.quote.splitlines())
    return f"{_CLOSEST_HEADING}{_label(answer.closest)}:\n\n{quoted}"


def _without_appendix(text: str) -> str:
    return text.partition(_CLOSEST_HEADING)[0].partition(_REFERENCES_HEADING)[0]


def _references(answer: Answer) -> str:
    """A Markdown list, with a line for each citation number."""
    if not answer.citations:
        return ""
    labels: dict[int, str] = {}
    for citation in answer.citations:
        labels.setdefault(citation.number, _label(citation))
    return _REFERENCES_HEADING + "".join(f"\n- [{number}] {labels[number]}" for number in sorted(labels))


def _label(citation: Citation) -> str:
    page = f"page {citation.page}" if citation.page else ""
    label = " · ".join(part for part in (citation.title, page, citation.url or citation.doc_id) if part)
    return " ".join(label.split())


def _escape_images_and_html(markdown: str) -> str:
    """Keep a client that renders Markdown from loading an image in a document, which would call its owner's server."""
    return re.sub(r"<(?=[A-Za-z/!])", "&lt;", markdown.replace("![", "!\\["))


def _openbook_fields(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("citations", "refused", "outcome", "closest", "missing")}


def _usage_json(usage: Usage) -> dict[str, int]:
    total = usage.input_tokens + usage.output_tokens
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": total}
