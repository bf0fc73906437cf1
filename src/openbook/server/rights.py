"""Each route declares the right that it needs. A caller's rights and limits are checked before the body is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from openbook.access.callers import Right
from openbook.access.sites import refuse_cross_site
from openbook.server.access import authenticate
from openbook.server.limits import BodyLimit
from openbook.server.service import Service

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
BodySetting: TypeAlias = Literal["max_body_mb", "max_upload_mb"]


@dataclass(frozen=True)
class Guard:
    """Lets a request through to an application if its caller has the right."""

    app: ASGIApp
    right: Right
    body_limit: BodySetting = "max_body_mb"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        service: Service = request.app.state.service
        refuse_cross_site(request.method, request.headers.get("sec-fetch-site"))
        if self.right != "public":
            caller = await to_thread.run_sync(authenticate, request, service, self.right)
            rate_limit = service.visitor_limit if caller.kind == "visitor" else service.rate_limit
            rate_limit.take(caller.id)
            caller.require(self.right)
        await BodyLimit(self.app, self.body_limit, getattr(service.settings, self.body_limit))(scope, receive, send)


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
