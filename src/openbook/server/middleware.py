"""What every response passes through on its way back."""

import time
from pathlib import Path

from opentelemetry import context, propagate, trace
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from openbook.server.metrics import Metrics
from openbook.server.replies import error_reply, log

PAGE = Path(__file__).with_name("page")
# A page's picture is fetched with the user's key, and so is shown as a blob.
_PAGE_SOURCES = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:"
_SWAGGER_SOURCES = "default-src 'self' 'unsafe-inline'; img-src 'self' data:"


def content_security_policy(sources: str = _PAGE_SOURCES, frame_ancestors: str = "'none'") -> str:
    return f"{sources}; base-uri 'none'; frame-ancestors {frame_ancestors}"


class ResponseMiddleware:
    """Turns any error into a JSON reply, adds the security headers, and logs and counts the request."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        status = 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _security_headers(scope["path"]).items():
                    headers.setdefault(name, value)
            await send(message)

        # A question's spans go under the one that its caller names in `traceparent`.
        is_traced = trace.get_current_span().get_span_context().is_valid
        token = context.attach(context.get_current() if is_traced else propagate.extract(Headers(scope=scope)))
        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            response = error_reply(error)  # this logs it, even if it is too late to reply
            if not status:
                await response(scope, receive, send_with_headers)
        finally:
            context.detach(token)
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = _route_pattern(scope)
        self._metrics.count_request(route, status)
        caller = scope.get("state", {}).get("caller")
        if caller or status >= 400:
            name = "".join(filter(str.isprintable, caller.name or "")) if caller else None
            log.info("%s %s %d %.0f ms %s", scope["method"], route, status, 1000 * seconds, name or "-")


def _security_headers(path: str) -> dict[str, str]:
    return {
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-cache" if path.startswith("/page/") else "no-store",
        "Content-Security-Policy": content_security_policy(_SWAGGER_SOURCES if path == "/docs" else _PAGE_SOURCES),
    }


def _route_pattern(scope: Scope) -> str:
    """Name a request for the log and the metrics. Its own path and query string may hold anything."""
    unrouted = "/mcp" if scope["path"] in ("/mcp", "/mcp/") else "other"
    return getattr(scope.get("route"), "path", unrouted)
