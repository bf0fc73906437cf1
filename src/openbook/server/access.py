"""Joins HTTP to `openbook.access`: a request's headers go in, and its routes get the caller and their view."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from openbook.access.callers import Caller, Right
from openbook.access.errors import UnauthenticatedError
from openbook.access.gate import GROUPS_HEADER, Credentials, visitor
from openbook.api.backend_view import BackendView
from openbook.server.service import Service

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


def authenticate(request: Request, service: Service, right: Right) -> Caller:
    """Identify the caller, and keep them and their view on the request. It reads the store, so it blocks."""
    is_visit = right == "visit"
    caller = visitor(request.client.host if request.client else "") if is_visit else _identify(request, service)
    request.state.caller = caller
    request.state.view = service.kb.within(caller.groups)
    return caller


def view_of(request: Request) -> BackendView:
    """What the caller of an authenticated request may see."""
    view: BackendView = request.state.view
    return view


def is_from_listed_site(request: Request, service: Service) -> bool:
    return request.headers.get("origin") in service.cors_origins


def cookie_name(service: Service, name: str) -> str:
    """Over HTTPS, the prefix keeps a sibling domain from planting such a cookie."""
    return f"__Host-openbook_{name}" if service.url.startswith("https:") else f"openbook_{name}"


def _identify(request: Request, service: Service) -> Caller:
    credentials = Credentials(
        authorization=request.headers.get("authorization", ""),
        groups_headers=request.headers.getlist(GROUPS_HEADER),
        session=request.cookies.get(cookie_name(service, "session")),
        host=request.headers.get("host", ""),
        origin=request.headers.get("origin"),
        is_origin_listed=is_from_listed_site(request, service),
        # With no settings of its own, nginx long added no header, and spoke HTTP/1.0.
        is_forwarded=request.scope["http_version"] == "1.0" or any(name in request.headers for name in _PROXY_HEADERS),
    )
    try:
        return service.gate.identify(credentials)
    except UnauthenticatedError as error:
        if service.gate.provider is None:
            raise
        # This is how an MCP client finds out where to get a token.
        metadata = service.url + RESOURCE_METADATA_PATH + ("/mcp" if request.scope["path"].startswith("/mcp") else "")
        raise HTTPException(401, str(error), {"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"'}) from None


# FastAPI would send a synchronous dependency to a thread.
async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _view(request: Request) -> BackendView:
    return view_of(request)


CallerDep = Annotated[Caller, Depends(_caller)]
ViewDep = Annotated[BackendView, Depends(_view)]
