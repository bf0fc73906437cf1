"""/v1/feedback: a complaint goes to the admins, and becomes a row of a question file that `eval` reads."""

import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import Field

from openbook.activity import answers
from openbook.api.backend_view import BackendView
from openbook.core.validation import MAX_QUESTION_CHARS, checked_question
from openbook.errors import InputError, StoreError
from openbook.server.access import CallerDep, ViewDep
from openbook.server.conversations import conversations_of
from openbook.server.fields import History, Question, StrictModel
from openbook.server.replies import as_json, reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.types import Passage

_MAX_FILE_BYTES = 200_000_000
_PASSAGES_COMPARED = 10
_append_lock = threading.Lock()
router = guarded_router("/v1")


class Complaint(StrictModel):
    question: Question
    answer: Annotated[str, Field(max_length=MAX_QUESTION_CHARS, description="The right answer.")] = ""
    answerable: Annotated[bool, Field(description="False if the documents don't say, and it should refuse.")] = True
    history: History = None
    turn: Annotated[str | None, Field(max_length=100, description="The stored turn that it is about.")] = None


@router.post("/feedback")
@requires("read")
async def complain(
    body: Complaint, request: Request, caller: CallerDep, view: ViewDep, service: ServiceDep
) -> Response:
    """Save a question with its right answer, and the caller's groups, for the admins and for `openbook eval`."""
    if body.answerable != bool(body.answer.strip()):
        raise InputError("Give either the right `answer`, or `answerable: false`.")
    row = body.model_dump(exclude_none=True, exclude={"turn"})
    row |= {"question": checked_question(body.question), "groups": caller.groups}
    recent = service.recent_answers.find(caller, body.question)

    def store() -> None:
        _append(
            service.feedback_file, row | {"key": caller.name, "time": datetime.now(UTC).isoformat(timespec="seconds")}
        )
        given = conversations_of(caller, view).saved_answer(body.turn) if body.turn else None
        if given is None and recent:
            with view.snapshot() as snapshot:
                given = answers.save(recent, snapshot)
        view.complaints().add(caller.name, row, given, _passages_like(view, body.answer))

    await service.reads.call(request, lambda _: store())
    return reply({"saved": True})


def _passages_like(view: BackendView, correction: str) -> list[Passage]:
    if not correction.strip():
        return []
    return view.with_settings(llm="none").search(correction, _PASSAGES_COMPARED, mode="keyword", rerank=False)


def _append(path: Path, row: dict[str, Any]) -> None:
    try:
        with _append_lock, path.open("a", encoding="ascii") as file:
            if file.tell() > _MAX_FILE_BYTES:
                raise StoreError(f"{path} has grown past {_MAX_FILE_BYTES // 10**6} MB. Move it away.")
            file.write(f"{as_json(row)}\n")
    except OSError as error:
        raise StoreError(f"{path} cannot be written ({error.strerror}). Name another with --feedback.") from error
