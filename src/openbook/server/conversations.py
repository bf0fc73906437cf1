"""/v1/conversations: list, read and delete one's own."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from starlette.exceptions import HTTPException

from openbook.access.callers import Caller
from openbook.access.errors import ForbiddenError
from openbook.access.gate import GROUPS_HEADER
from openbook.activity.conversations import Conversations
from openbook.api.backend_view import BackendView
from openbook.server.access import CallerDep, ViewDep
from openbook.server.fields import Contains, Limit, Offset, page_of
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep

_NOT_FOUND = "There is no such conversation."  # also for someone else's
router = guarded_router("/v1/conversations")


def conversations_of(caller: Caller, view: BackendView) -> Conversations:
    """The caller's own. It reads the store, so it blocks."""
    if caller.kind == "proxy":
        raise ForbiddenError(f"Conversations are kept for one user. Name them in {GROUPS_HEADER}, as user:EMAIL.")
    return view.conversations(caller.id)


@router.get("")
@requires("read")
async def list_conversations(
    request: Request,
    caller: CallerDep,
    view: ViewDep,
    service: ServiceDep,
    contains: Annotated[Contains, Query(description="Only those with these words in a question or answer.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """`conversations`, the last one used first; their `total`; and `next_offset` if there are more."""
    found = await service.reads.call(request, lambda _: conversations_of(caller, view).matching(contains))
    return reply(page_of("conversations", [conversation._asdict() for conversation in found], offset, limit))


@router.get("/{id:path}")
@requires("read")
async def get_conversation(
    id: str, request: Request, caller: CallerDep, view: ViewDep, service: ServiceDep
) -> Response:
    """Its `turns`. An `answer` is null once one of its sources is gone or out of the caller's view."""
    turns: list[dict[str, Any]] = await service.reads.call(request, lambda _: conversations_of(caller, view).read(id))
    if not turns:
        raise HTTPException(404, _NOT_FOUND)
    return reply({"id": id, "title": turns[0]["question"], "turns": turns})


@router.delete("/{id:path}")
@requires("read")
async def delete_conversation(
    id: str, request: Request, caller: CallerDep, view: ViewDep, service: ServiceDep
) -> Response:
    """Delete it, with all of its turns."""
    if not await service.reads.call(request, lambda _: conversations_of(caller, view).remove(id)):
        raise HTTPException(404, _NOT_FOUND)
    return reply({"deleted": id})
