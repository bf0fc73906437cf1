"""Each route declares the right that it needs, and is held to it."""

import re

import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts

from openbook.server.rights import Guard, guarded_router

PUBLIC = {"GET /health", "GET /v1/widget", "POST /v1/widget/ask"}
WRITE = {"POST /v1/files", "PUT /v1/documents/{id}", "PATCH /v1/documents/{id}", "DELETE /v1/documents/{id}"}


def unguarded(app):
    routes = [context.original_route for context in iter_route_contexts(app.routes)]
    assert len(routes) > 40
    return [route.path for route in routes if not isinstance(getattr(route, "guard", route.app), Guard)]


def test_every_route_declares_a_right(new_app):
    app = new_app().anonymous.app
    assert unguarded(app) == []
    forgetful = APIRouter()
    forgetful.get("/v1/forgotten")(lambda: None)
    app.include_router(forgetful)
    assert unguarded(app) == ["/v1/forgotten"]
    with pytest.raises(TypeError, match="/v1/new declares no right"):
        guarded_router().get("/v1/new")(lambda: None)


def test_each_route_refuses_just_those_who_lack_its_right(new_app):
    app = new_app()
    clients = {
        "nobody": app.client(),
        "reader": app.user("reader"),
        "writer": app.user("writer", write=True),
        "admin": app.user("admin", admin=True),
    }
    paths = app.anonymous.get("/openapi.json").json()["paths"]
    for route in (f"{method.upper()} {path}" for path, methods in paths.items() for method in methods):
        method, path = route.split()
        # The body is not even JSON, since a right is checked before that is read.
        replies = {
            name: client.request(method, re.sub("{.*}", "x", path), content="{") for name, client in clients.items()
        }
        admitted = {name for name, reply in replies.items() if reply.status_code not in (401, 403)}
        if route in PUBLIC:
            assert admitted == set(clients), route
        elif route in WRITE:
            assert admitted == {"writer"}, route
        elif path.startswith(("/v1/admin/", "/metrics")):
            assert admitted == {"admin"}, route
        else:
            assert admitted == {"reader", "writer", "admin"}, route


def test_a_proxys_users_have_a_rate_limit_each(new_app):
    app = new_app(requests_per_minute=2)
    proxy = app.key("proxy", "staff", delegate=True)
    ana, bob = (
        app.client(proxy, **{"X-Openbook-Groups": f"staff, user:{name}@example.com"}) for name in ("ana", "bob")
    )
    assert [client.get("/v1/me").status_code for client in (ana, ana, ana, bob)] == [200, 200, 429, 200]
