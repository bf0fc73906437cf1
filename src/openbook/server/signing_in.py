"""/auth: signs a browser in through the OpenID Connect provider, and out again."""

import base64
import html
import json
from dataclasses import astuple
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException

from openbook.access.errors import ForbiddenError, ProviderError, UnauthenticatedError
from openbook.access.oidc import Login, Provider
from openbook.access.sites import path_on_this_site, refuse_cross_site, require_own_origin
from openbook.server.access import RESOURCE_METADATA_PATH, cookie_name
from openbook.server.replies import as_http_error, reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import Service, ServiceDep

_LOGIN_SECONDS = 900
_STATE_CHARS_IN_NAME = 8
_FAILURE_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Not signed in · Openbook</title><link rel="stylesheet" href="../page/style.css">
<main class="gate"><div class="card"><h1>You are not signed in</h1><p>{message}</p>
<a class="button primary" href="login">Try again</a></div></main></html>"""
router = guarded_router(include_in_schema=False)


@router.get("/auth/methods")
@requires("public")
async def methods(service: ServiceDep) -> Response:
    """Tells the page whether to offer a provider's sign-in beside a key."""
    return reply({"oidc": service.gate.provider is not None})


@router.get("/auth/login")
@requires("public")
def login(request: Request, service: ServiceDep, next: str = "") -> Response:
    """Send the browser to the provider. It comes back to the path in `next`."""
    attempt = Login(return_to=path_on_this_site(next, _home(service)))
    try:
        response = RedirectResponse(_provider(service).authorization_url(attempt, _callback_url(request, service)), 303)
    except ProviderError as error:
        return _failure(error)
    value = base64.b32encode(json.dumps(astuple(attempt)).encode()).decode().replace("=", "_")
    _set_cookie(request, response, _login_cookie(service, attempt.state), value, _LOGIN_SECONDS)
    return response


@router.get("/auth/callback")
@requires("public")
def callback(request: Request, service: ServiceDep, state: str = "", code: str = "") -> Response:
    """Where the provider sends the browser back."""
    provider = _provider(service)
    try:
        attempt = _attempt(request, service, state)
        if not code:
            raise ForbiddenError("The sign-in was cancelled, or your account may not use Openbook.")
        user = service.gate.user_of(provider.redeem(code, attempt, _callback_url(request, service)))
    except (UnauthenticatedError, ForbiddenError, ProviderError) as error:
        return _failure(error)
    response = RedirectResponse(path_on_this_site(attempt.return_to, _home(service)), 303)
    seconds = max(1, round(3600 * service.settings.session_hours))
    _set_cookie(request, response, cookie_name(service, "session"), service.gate.sessions.start(user), seconds)
    _set_cookie(request, response, _login_cookie(service, state), "", 0)
    return response


@router.api_route("/auth/logout", methods=["GET", "POST"])
@requires("public")
def logout(request: Request, service: ServiceDep) -> Response:
    """End the session. The one at the provider goes on."""
    _provider(service)
    refuse_cross_site("POST", request.headers.get("sec-fetch-site"))  # a link may sign out, but not another site's
    require_own_origin(request.headers.get("host", ""), request.headers.get("origin"), service.url)
    name = cookie_name(service, "session")
    service.gate.sessions.end(request.cookies.get(name, ""))
    response = RedirectResponse(_home(service), 303)
    _set_cookie(request, response, name, "", 0)
    return response


@router.get(RESOURCE_METADATA_PATH)
@router.get(f"{RESOURCE_METADATA_PATH}/mcp")
@requires("public")
async def resource_metadata(request: Request, service: ServiceDep) -> Response:
    """RFC 9728: who gives out tokens for this server."""
    resource = service.url + request.scope["path"].removeprefix(RESOURCE_METADATA_PATH)
    issuer = _provider(service).issuer
    return reply({"resource": resource, "authorization_servers": [issuer], "bearer_methods_supported": ["header"]})


def _provider(service: Service) -> Provider:
    if service.gate.provider is None:
        raise HTTPException(404, "This server has no sign-in provider. Send a key, or set `oidc_issuer`.")
    return service.gate.provider


def _home(service: Service) -> str:
    return f"{urlsplit(service.url).path}/"


def _callback_url(request: Request, service: Service) -> str:
    """The provider takes only an address that is registered there, so the `Host` header cannot lead a code astray."""
    own_url = service.url if service.settings.public_url else str(request.base_url).rstrip("/")
    return f"{own_url}/auth/callback"


def _login_cookie(service: Service, state: str) -> str:
    """Each login has its own, so that two tabs can sign in at once."""
    return cookie_name(service, f"login_{state[:_STATE_CHARS_IN_NAME]}")


def _attempt(request: Request, service: Service, state: str) -> Login:
    """The login that this browser began with this state."""
    value = request.cookies.get(_login_cookie(service, state), "")
    try:
        attempt = Login(*map(str, json.loads(base64.b32decode(value.replace("_", "=")))))
    except (ValueError, TypeError):
        attempt = None
    if attempt is None or attempt.state != state:
        raise UnauthenticatedError("This sign-in took too long, or was begun in another browser.")
    return attempt


def _set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    is_secure = name.startswith("__Host-") or request.url.scheme == "https"
    response.set_cookie(name, value, max_age=seconds, secure=is_secure, httponly=True, samesite="lax")


def _failure(error: Exception) -> Response:
    http_error = as_http_error(error)
    return HTMLResponse(_FAILURE_PAGE.format(message=html.escape(http_error.detail)), http_error.status_code)
