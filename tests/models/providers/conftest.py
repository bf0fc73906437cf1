import os

import pytest

from openbook.models.providers import retries
from openbook.models.providers.options import Options
from tests.support.fake_providers import FakeProviders

_PREFIXES = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OLLAMA_", "CO_", "COHERE_")


@pytest.fixture
def api_key():
    return "hunter2-9f8e7d6c5b4a"


@pytest.fixture
def point_at(monkeypatch, api_key):
    """Points every SDK at one URL, with none of the developer's own keys."""
    for variable in [name for name in os.environ if name.startswith(_PREFIXES)]:
        monkeypatch.delenv(variable)
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OLLAMA_API_KEY", "CO_API_KEY"):
        monkeypatch.setenv(variable, api_key)

    def point(url):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        for variable in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST", "CO_API_URL"):
            monkeypatch.setenv(variable, url)

    return point


@pytest.fixture(autouse=True)
def fake(point_at):
    with FakeProviders() as server:
        point_at(server.url)
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that retries would have waited."""
    waited = []
    monkeypatch.setattr(retries, "sleep", waited.append)
    return waited


@pytest.fixture
def build():
    def build_adapter(adapter, model="some-model", **options):
        return adapter(
            model, Options(**{"timeout": 10, "retries": 2, "concurrency": 3, "context_tokens": 6000} | options)
        )

    return build_adapter
