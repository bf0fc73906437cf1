"""The routes, the page and MCP as one application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from anyio import to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from openbook import __version__
from openbook.api.backend_view import BackendView
from openbook.server import (
    admin,
    asking,
    chat,
    conversations,
    documents,
    feedback,
    library,
    originals,
    signing_in,
    uploads,
    widget,
)
from openbook.server.access import view_of
from openbook.server.limits import BYTES_PER_MB
from openbook.server.middleware import PAGE, ResponseMiddleware
from openbook.server.replies import error_reply, reply
from openbook.server.rights import Guard, guarded_router, requires
from openbook.server.service import Service, ServiceDep
from openbook.server.tools import mcp_server

_router = guarded_router()
_NEED_A_CALLER = (asking, conversations, documents, library, originals, uploads, chat, feedback, admin)


def create_app(service: Service) -> FastAPI:
    """Build the ASGI application that serves this knowledge base."""
    mcp = mcp_server(service, _mcp_view)
    mcp_app = mcp.streamable_http_app(
        stateless_http=True,  # so that each call stands on its own API key
        json_response=True,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # `access` does that
        max_request_body_size=int(service.settings.max_body_mb * BYTES_PER_MB),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.session_manager.run(), service.running():
            yield

    app = FastAPIOffline(
        title="Openbook",
        version=__version__,
        servers=[{"url": "."}],  # addresses are relative throughout, so that a proxy may add a path
        docs_url=None,
        redoc_url=None,
        static_url="/docs/static",
        redirect_slashes=False,
        lifespan=lifespan,
        # Its own spans and logs have each path and query, and so documents' ids and users' words.
        telemetry={"tracing": service.settings.trace_text, "logs": service.settings.trace_text},
    )
    for route in app.routes:  # so far, only what /docs loads
        assert isinstance(route, Route | Mount)
        route.app = Guard(route.app, "public")
    app.state.service = service
    app.add_middleware(ResponseMiddleware, metrics=service.metrics)
    if service.cors_origins:  # without credentials, so such a page never rides on a cookie
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "Content-Disposition", "WWW-Authenticate"],
        )
    for error_type in (HTTPException, RequestValidationError):
        app.add_exception_handler(error_type, lambda _, error: error_reply(error))
    bearer_scheme = Depends(HTTPBearer(auto_error=False))  # only for /docs: each route's guard checks the key
    for module in _NEED_A_CALLER:
        app.include_router(module.router, dependencies=[bearer_scheme])
    for router in (signing_in.router, widget.router, _router):
        app.include_router(router)
    app.mount("/page", Guard(StaticFiles(directory=PAGE), "public"))

    async def at_its_own_path(scope: Scope, receive: Receive, send: Send) -> None:
        await mcp_app({**scope, "path": "/mcp"}, receive, send)

    for path in ("/mcp", "/mcp/"):
        guard = Guard(at_its_own_path, "read", checks_origin=True)
        app.add_route(path, guard, methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]
    return app


@_router.get("/", include_in_schema=False)
@requires("public")
async def page() -> Response:
    return FileResponse(PAGE / "index.html")


@_router.get("/docs", include_in_schema=False)
@requires("public")
async def api_page() -> Response:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Openbook's API",
        swagger_js_url="docs/static/swagger-ui-bundle.js",
        swagger_css_url="docs/static/swagger-ui.css",
        swagger_favicon_url="page/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@_router.get("/health")
@requires("public")
async def health(service: ServiceDep) -> Response:
    """Ready: the models are loaded, and the knowledge base answers. It needs no key."""
    await to_thread.run_sync(service.kb.require_created)
    return reply({"status": "ready"})


def _mcp_view(context: Context[Any, Any]) -> BackendView:
    request: Request | None = context.request_context.request
    assert request is not None
    return view_of(request)
