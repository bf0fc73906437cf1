"""The widget for a help site: its script, the frame that the script opens, and that frame's one call."""

from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from openbook.access.sites import require_own_origin
from openbook.server.access import ViewDep
from openbook.server.fields import StrictModel, Turn, as_messages
from openbook.server.middleware import PAGE, content_security_policy
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.types import Answer

_MAX_QUESTION_CHARS = 1000
_MAX_TURNS = 10


async def _require_widget(service: ServiceDep) -> None:
    if not service.widget_origins:
        raise HTTPException(404, "The widget is off. List the sites that may show it in `widget_origins`.")


router = guarded_router(dependencies=[Depends(_require_widget)])


class VisitorQuestion(StrictModel):
    question: Annotated[str, Field(min_length=1, max_length=_MAX_QUESTION_CHARS)]
    history: Annotated[list[Turn] | None, Field(max_length=_MAX_TURNS)] = None


@router.get("/widget.js", include_in_schema=False)
@requires("public")
async def script() -> Response:
    return FileResponse(PAGE / "widget" / "launcher.js", media_type="text/javascript")


@router.get("/widget", include_in_schema=False)
@requires("public")
async def frame(service: ServiceDep) -> Response:
    """The browser shows it only inside the listed sites."""
    headers = {"Content-Security-Policy": content_security_policy(frame_ancestors=" ".join(service.widget_origins))}
    return FileResponse(PAGE / "widget" / "frame.html", headers=headers)


@router.get("/v1/widget")
@requires("public")
async def about(service: ServiceDep) -> Response:
    """What the widget tells its visitors."""
    return reply({"keep_questions_days": service.settings.keep_questions_days})


@router.post("/v1/widget/ask")
@requires("visit")
async def ask_as_visitor(body: VisitorQuestion, request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """An answer from the public documents, whatever key or cookie comes with the question."""
    require_own_origin(request.headers.get("host", ""), request.headers.get("origin"), service.url)
    answer = await service.ask(request, view, body.question, history=as_messages(body.history))
    return reply(_for_a_visitor(answer))


def _for_a_visitor(answer: Answer) -> dict[str, Any]:
    """An answer without the passages, the metadata and the trace, which a stranger has no use for."""
    return {name: getattr(answer, name) for name in ("text", "outcome", "citations", "closest", "conflicts")}
