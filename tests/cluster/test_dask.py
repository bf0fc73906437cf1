"""On a real cluster of separate processes."""

import os

import pytest
from distributed import Client, LocalCluster

from openbook import KnowledgeBase
from openbook.models.local import LocalEmbedder
from tests.conftest import HANDBOOK
from tests.support.databases import free_port


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


def stored(kb):
    with kb._engine.store.read() as snapshot:
        return [(kb.get(doc_id), snapshot.chunks(doc_id)) for doc_id in kb.ids()]


def test_a_workers_death_loses_and_doubles_nothing(cluster, handbook, tmp_path, monkeypatch):
    def kill_one_in_each_phase(task, done, total):
        if task not in killed:
            killed.add(task)
            client.wait_for_workers(2)
            os.kill(min(client.run(os.getpid).values()), 9)

    killed = set()
    embed = LocalEmbedder.embed_passages
    monkeypatch.setattr(LocalEmbedder, "embed_passages", lambda self, texts: embed(self, texts[:1]))  # not here
    with (
        Client(cluster, set_as_default=False) as client,
        KnowledgeBase(tmp_path, scheduler=cluster.scheduler_address) as kb,
    ):
        report = kb.sync(HANDBOOK, progress=kill_one_in_each_phase)
        assert killed == {"Reading files", "Embedding chunks"}
        assert (stored(kb), report.embedded, kb.check()) == (stored(handbook), handbook.status().chunks, [])
        theirs, ours = (each.search("time off", mode="dense", rerank=False) for each in (handbook, kb))
        assert ours.trace.stage("dense").candidates == theirs.trace.stage("dense").candidates


def test_workers_need_no_shared_disk_and_a_bad_file_costs_itself(cluster, tmp_path, write):
    def where(path):
        if path.read_text() == "crash":
            os._exit(1)
        return f"{path.parent} {os.getppid()}"

    folder = write({"a.where": "fine", "b.where": "crash", "large.txt": "x" * 2000})
    settings = {"scheduler": cluster.scheduler_address, "max_file_mb": 0.001, "embedder": "none"}
    with KnowledgeBase(tmp_path / "kb", formats={".where": where}, **settings) as kb:
        crashed, large = kb.sync(folder).failed
        read_in, parent = kb.get("docs/a.where").text.rsplit(maxsplit=1)
    assert ("crashed" in crashed.reason, "max_file_mb" in large.reason) == (True, True)
    assert (read_in == str(folder), int(parent) == os.getpid()) == (False, False)


def test_a_scheduler_that_is_down_is_an_error(openbook, write):
    address = f"tcp://127.0.0.1:{free_port()}"
    run = openbook("index", write({"a.md": "A."}), "--scheduler", address, "--request-timeout", "1")
    assert (run.code, f"No Dask scheduler answers at {address}" in run.err) == (2, True)
