from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from openbook.api.backend import Backend
from openbook.server.app import create_app
from openbook.server.service import Service


class App:
    """The whole application in this process, which starts far sooner than `openbook serve`."""

    def __init__(self, stack, location, **settings):
        self.kb = stack.enter_context(Backend(location, **settings))
        self.kb.create()
        self.service = Service(self.kb)
        self.anonymous = stack.enter_context(TestClient(create_app(self.service), base_url="http://127.0.0.1"))

    def client(self, secret=None, **headers):
        client = TestClient(self.anonymous.app, base_url="http://127.0.0.1", follow_redirects=False)
        client.portal = self.anonymous.portal  # one event loop, as in a server
        client.headers.update(headers | ({"Authorization": f"Bearer {secret}"} if secret else {}))
        return client

    def key(self, name, *groups, write=False, admin=False, delegate=False):
        return self.kb.keys.create(name, groups, write=write, admin=admin, delegate=delegate)[1]

    def user(self, name, *groups, **rights):
        return self.client(self.key(name, *groups, **rights))


@pytest.fixture
def new_app(tmp_path, monkeypatch):
    """Makes an application that searches by keyword, unless settings name models."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        no_models = {"embedder": "none", "reranker": "none", "reader": "none"}
        yield lambda location=tmp_path / "kb", **settings: App(stack, location, **no_models | settings)


@pytest.fixture
def app(new_app, location):
    """An empty application, on each kind of database."""
    return new_app(location)
