import json
import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from openbook import Document, KnowledgeBase
from openbook.cli import main
from tests.support.databases import Postgres, running
from tests.support.fake_openai import FakeOpenAI
from tests.support.ollama import running_ollama
from tests.support.serving import NO_MODELS, serving

HANDBOOK = Path(__file__).parents[1] / "examples" / "handbook"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as a failure.")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True, scope="session")
def _none_of_the_developers_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in os.environ:
            if variable.startswith(("OPENBOOK_", "OPENAI_")):
                patch.delenv(variable)
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture
def kb(tmp_path):
    """An empty knowledge base with the default models."""
    with KnowledgeBase(tmp_path / "kb") as opened:
        yield opened


@pytest.fixture(scope="session")
def handbook_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handbook") / "kb"
    with KnowledgeBase(folder) as opened:
        opened.sync(HANDBOOK)
    return folder


@pytest.fixture(scope="session")
def handbook(handbook_folder):
    """The example handbook, indexed. Tests must not change it."""
    with KnowledgeBase(handbook_folder) as opened:
        yield opened


@pytest.fixture
def write(tmp_path):
    """Writes files under tmp_path/docs, and returns that folder."""

    def write_files(files, folder="docs"):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / folder

    return write_files


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def openbook(capsys, tmp_path, monkeypatch):
    """Runs a command in tmp_path."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def server(monkeypatch):
    with FakeOpenAI() as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        yield fake
        fake.shutdown()


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(params=["embedded", "postgres"])
def location(request, tmp_path, monkeypatch):
    """The place for a new knowledge base, in each kind of database."""
    if request.param == "embedded":
        return tmp_path / "kb"
    monkeypatch.setenv("OPENBOOK_CACHE_FOLDER", str(tmp_path / "cache"))
    return f"{request.getfixturevalue('postgres').url}?schema=kb_{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def ollama_url(tmp_path_factory):
    if not (program := shutil.which("ollama")):
        pytest.skip("ollama is not on PATH. .ci/run shows how to install it.")
    with running_ollama(program, tmp_path_factory.mktemp("ollama")) as url:
        yield url


@pytest.fixture(scope="session")
def company(tmp_path_factory, handbook_folder):
    """The handbook and one document for HR, with the real models and three keys."""
    folder = tmp_path_factory.mktemp("company")
    shutil.copytree(handbook_folder, folder / "kb")
    with KnowledgeBase(folder / "kb") as kb:
        kb.add([Document("hr/bonus", "The director's retention bonus is £90,000.", "Retention", allow=["hr"])])
    with serving(folder) as server:
        server.staff = server.key("sam", "staff", write=True)
        server.hr = server.key("hana", "hr")
        server.admin = server.key("prometheus", admin=True)
        yield server


@pytest.fixture
def bare(tmp_path):
    """An empty server with no keys, which searches by keyword."""
    with serving(tmp_path, *NO_MODELS) as server:
        yield server
