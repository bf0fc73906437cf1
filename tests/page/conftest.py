import secrets
from urllib.parse import urlsplit

import pytest

from openbook import KnowledgeBase
from tests.support.browser import chromium, log_in
from tests.support.oidc import serving_with_sign_in
from tests.support.serving import NO_MODELS


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. A script's error, or a request that leaves this machine, fails the test."""
    contexts, faults = [], []

    def new():
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"]))
        page = contexts[-1].new_page()
        page.requests = []
        page.set_default_timeout(60_000)
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: is_local(request.url) or faults.append(request.url))
        return page

    yield new
    for context in contexts:
        context.close()
    assert faults == []


def is_local(url):
    return url.startswith(("blob:", "data:")) or urlsplit(url).hostname in ("127.0.0.1", "localhost")


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="module", params=["embedded", "postgres"])
def _served(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    location = folder / "kb"
    if request.param == "postgres":
        location = f"{request.getfixturevalue('postgres').url}?schema=kb_{secrets.token_hex(4)}"
    cache = str(folder / "cache")
    with (
        serving_with_sign_in(folder, *NO_MODELS, "--cache-folder", cache, location=location) as server,
        KnowledgeBase(location, cache_folder=cache) as server.kb,
    ):
        yield server


@pytest.fixture
def office(_served):
    """An empty server with a real provider, on each kind of database. `office.kb` is its knowledge base."""
    kb = _served.kb
    for source in kb.status().sources:
        kb.remove(source=source.name)
    kb.remove(kb.ids())
    with kb._engine.store.activity(writes=True) as activity:
        for table in ("turns", "questions", "feedback", "audit"):
            activity.rows(f"DELETE FROM {table}")
    return _served


@pytest.fixture
def page_of(office, new_page):
    """Signs an account in at the office, on a page of its own."""

    def signed_in(account, address=""):
        page = new_page()
        page.goto(address if address.startswith("http") else f"{office.url}/{address}")
        return log_in(page, account)

    return signed_in
