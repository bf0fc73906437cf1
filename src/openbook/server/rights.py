"""Each route declares the right that it needs. A caller's rights and limits are checked before the body is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from openbook.access.callers import Caller, Right
from openbook.access.sites import refuse_cross_site, require_own_origin
from openbook.server.access import authenticate, is_from_listed_site
from openbook.server.limits import BodyDeadline, BodyLimit
from openbook.server.service import Service

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
BodySetting: TypeAlias = Literal["max_body_mb", "max_chat_mb", "max_upload_mb"]


@dataclass(frozen=True)
class Guard:
    """Lets a request through to an application if its caller has the right."""

    app: ASGIApp
    right: Right
    body_limit: BodySetting = "max_body_mb"
    checks_origin: bool = False
    """Whether another site's page is refused even with a key, as MCP demands."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        service: Service = request.app.state.service
        if not is_from_listed_site(request, service):
            refuse_cross_site(request.method, request.headers.get("sec-fetch-site"))
            if self.checks_origin:
                require_own_origin(request.headers.get("host", ""), request.headers.get("origin"), service.url)

        async def admit() -> None:
            if self.right != "public":
                await to_thread.run_sync(authenticate, request, service, self.right)

        await admit()
        if self.right != "public":
            caller: Caller = request.state.caller
            (service.visitor_limit if caller.kind == "visitor" else service.rate_limit).take(caller.id)
            caller.require(self.right)
        app = BodyLimit(self.app, self.body_limit, getattr(service.settings, self.body_limit))
        # A key may be revoked, or a session end, while a body is on its way.
        await BodyDeadline(app, service.settings.body_timeout, on_late_body=admit)(scope, receive, send)


def requires(right: Right, body_limit: BodySetting = "max_body_mb") -> Callable[[Endpoint], Endpoint]:
    """Declare what an endpoint needs. It goes between the router's decorator and the function."""

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["requires"] = right, body_limit
        return endpoint

    return declare


class GuardedRoute(APIRoute):
    """A route behind a `Guard`. One whose endpoint declares no right cannot be made."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if not hasattr(endpoint, "requires"):
            raise TypeError(f"{path} declares no right. Put @requires on {endpoint.__name__}.")
        super().__init__(path, endpoint, **options)
        self.guard = Guard(super().handle, *endpoint.requires)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.guard(scope, receive, send)


def guarded_router(prefix: str = "", **options: Any) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=GuardedRoute, **options)
