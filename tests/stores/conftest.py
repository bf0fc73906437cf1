import os
import secrets
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from openbook import KnowledgeBase
from tests.support.databases import Chroma, running
from tests.support.fake_pinecone import FakePinecone
from tests.support.fake_weaviate import FakeWeaviate

VECTOR_DATABASES = ["chroma", "pinecone", "weaviate"]


@dataclass
class Site:
    """Where one knowledge base is, and the settings that reach its indexes."""

    location: str
    settings: dict = field(default_factory=dict)

    def open(self, **settings):
        return KnowledgeBase(self.location, **self.settings | settings)

    @property
    def flags(self):
        return ["--kb", self.location, *(f"--{key.replace('_', '-')}={value}" for key, value in self.settings.items())]


@pytest.fixture(scope="session")
def chroma():
    with running(Chroma) as server:
        yield server


@contextmanager
def _live_or_fake(kind, address, fake):
    if address:
        yield SimpleNamespace(vector_index=f"{kind}:{address}")
        return
    with fake, pytest.MonkeyPatch.context() as patch:
        for variable, value in fake.environment.items():
            patch.setenv(variable, value)
        yield fake


@pytest.fixture(scope="session")
def pinecone(handbook):
    with handbook._engine.store.read() as snapshot:
        fake = FakePinecone(snapshot.generation().recipe.space.dimension)  # that of the default embedder
    with _live_or_fake("pinecone", os.environ.get("TEST_PINECONE_INDEX"), fake) as server:
        yield server


@pytest.fixture(scope="session")
def weaviate():
    with _live_or_fake("weaviate", os.environ.get("TEST_WEAVIATE_URL"), FakeWeaviate()) as server:
        yield server


@pytest.fixture
def new_site(request, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBOOK_CACHE_FOLDER", str(tmp_path / "cache"))

    def new(kind):
        name = f"kb_{secrets.token_hex(4)}"
        if kind == "postgres":
            return Site(f"{request.getfixturevalue(kind).url}?schema={name}")
        settings = {} if kind == "embedded" else {"vector_index": request.getfixturevalue(kind).vector_index}
        return Site(str(tmp_path / name), settings)

    return new


@pytest.fixture(params=["embedded", "postgres", *VECTOR_DATABASES])
def anywhere(request, new_site):
    return new_site(request.param)


@pytest.fixture(params=["embedded", "postgres"])
def database(request, new_site):
    """Each kind of database that can hold the documents."""
    return new_site(request.param)


@pytest.fixture(params=VECTOR_DATABASES)
def vector_database(request):
    """A server with `vector_index`, `stop()` and `start()`."""
    return request.getfixturevalue(request.param)
