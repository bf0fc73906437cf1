"""A folder that its reader may not write to: a read-only mount, or a protected backup."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from openbook import Document, KnowledgeBase
from tests.support.databases import program
from tests.support.saved_formats import SAVED
from tests.support.serving import NO_MODELS, serving

KEYWORDS = ("--mode", "keyword", "--reranker", "none")


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    """What starts a command that a file's permissions hold for. They don't for root."""
    monkeypatch.setenv("OPENBOOK_CACHE_FOLDER", str(tmp_path / "cache"))
    return [] if os.geteuid() else [program("setpriv", "util-linux"), "--bounding-set", "-dac_override"]


def protect(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["backup", "format 1"])
def test_it_is_searched_and_copied_and_a_write_is_refused(tmp_path, prefix, kind):
    folder = tmp_path / "a b?#%20" / "kb"
    if kind == "backup":
        with KnowledgeBase(tmp_path / "live", embedder="none") as kb:
            kb.add([Document("leave", "Staff get 25 days of leave.")])
            kb.copy(folder)
    else:
        folder.mkdir(parents=True)
        (folder / "openbook.db").write_bytes(gzip.decompress((SAVED / "1.db.gz").read_bytes()))
    before = protect(folder)

    def run(*arguments):
        return subprocess.run([*prefix, sys.executable, "-m", "openbook", *arguments], capture_output=True, text=True)

    found = run("search", "leave", "--kb", folder, "--json", *KEYWORDS)
    assert "25 days" in json.dumps(json.loads(found.stdout)), found.stderr
    refused = run("remove", "leave", "--kb", folder)
    assert (refused.returncode, "is read-only" in refused.stderr) == (2, True)
    assert run("copy", folder, tmp_path / "restored").returncode == 0
    with KnowledgeBase(tmp_path / "restored") as restored:
        assert restored.remove(["leave"]).removed == ["leave"]
    assert protect(folder) == before


def test_it_is_served_while_its_writer_goes_on(tmp_path, prefix):
    with KnowledgeBase(folder := tmp_path / "kb", embedder="none") as kb:
        kb.add([Document("pay", "Payday is the 26th.")])
        protect(folder)
        with serving(tmp_path, *NO_MODELS, prefix=prefix) as server:
            client = server.client()
            answer = client.post("/v1/ask", json={"question": "When is payday?", "conversation": "c"}).json()
            assert ("26th" in answer["text"], answer["turn"]) == (True, None)
            refused = client.put("/v1/documents/a", json={"text": "A."})
            assert (refused.status_code, "read-only" in refused.text) == (409, True)
            with kb._engine.store._database.transaction(writes=True) as connection:  # opened before it was protected
                connection.execute("UPDATE documents SET title = 'Changed'")
            assert client.get("/v1/documents/pay").json()["title"] == "Changed"
