import shutil

import pytest

from openbook import Document, KnowledgeBase
from tests.support.serving import NO_MODELS, serving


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
