import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from tests.stores import churn


def found(view, query, mode):
    return {(p.doc_id, p.text) for p in view.search(query, k=100, mode=mode, rerank=False)}


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_match_a_simple_model(kb, tmp_path, seed):
    rng, model = random.Random(seed), {}
    kb.add([Document("first", "")])
    kb.remove(["first"])
    with KnowledgeBase(tmp_path / "kb") as reader:
        for _ in range(40):
            doc_id, action = f"d{rng.randrange(8)}", rng.random()
            if action < 0.7:
                text, allow = f"Policy v{rng.randrange(6)}", rng.choice([None, [], ["a"], ["b"], ["a", "b"]])
                kb.add([Document(doc_id, text, allow=allow)])
                model[doc_id] = text, allow if allow is not None else model.get(doc_id, ("", []))[1]
            elif action < 0.92:
                assert kb.remove([doc_id]).removed == ([doc_id] if model.pop(doc_id, None) else [])
            else:
                kb.reindex(chunk_tokens=rng.randrange(40, 200))
            groups = rng.choice([[], ["a"], ["b", "c"]])
            visible = {(i, text) for i, (text, allow) in model.items() if not allow or set(allow) & set(groups)}
            assert reader.ids() == sorted(model)
            assert found(reader.view(groups), "policy", rng.choice(["keyword", "dense"])) == visible
    assert kb.check() == []


def test_after_a_kill_each_document_is_wholly_old_or_wholly_new(tmp_path):
    rng = random.Random(0)
    with KnowledgeBase(tmp_path) as reader:
        reader.add(churn.document(n, 0) for n in range(churn.DOCUMENTS))
        for seed in range(8):
            command = [sys.executable, churn.__file__, tmp_path, str(seed)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
                assert writer.stdout.readline().strip() == b"writing"
                deadline = time.monotonic() + rng.uniform(0, 0.6)
                while time.monotonic() < deadline:
                    assert all("even" in text for _, text in found(reader.view([]), "section", "hybrid"))
                assert writer.poll() is None
                writer.kill()
            with KnowledgeBase(tmp_path) as kb:
                stored = [kb.get(doc_id) for doc_id in kb.ids()]
                assert len(stored) >= churn.DOCUMENTS - 1
                assert stored == [churn.document(int(d.id), d.metadata["version"]) for d in stored]
                assert found(kb, "section", "keyword") == {
                    (d.id, part) for d in stored for part in d.text.split("\n\n")
                }
                assert kb.check() == []


def test_threads_never_miss_a_document_that_is_being_replaced(kb):
    kb.add([Document("a", "Policy 0")])

    def replace():
        for version in range(30):
            kb.add([Document("a", f"Policy {version}")])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(replace) for _ in range(2)]
        while not all(writer.done() for writer in writers):
            assert len(found(kb, "policy", "keyword")) == 1
    assert [writer.result() for writer in writers] == [None, None]


def test_a_second_writer_waits_or_is_told_who_holds_the_lock(kb, tmp_path):
    kb.add([Document("a", "Policy a")])
    waiting = threading.Thread(target=kb.add, args=([Document("b", "Policy b")],))
    with kb._wiring.store.write(), KnowledgeBase(tmp_path / "kb", lock_timeout=0.05) as hasty:
        waiting.start()
        with pytest.raises(OpenbookError, match=f"process {os.getpid()}"):
            hasty.add([Document("c", "Policy c")])
        assert found(hasty, "policy", "hybrid") == {("a", "Policy a")}
    waiting.join()
    assert kb.ids() == ["a", "b"]


def cut_short(folder):
    for file in folder.rglob("*"):
        if file.is_file():
            os.truncate(file, file.stat().st_size // 2)


@pytest.mark.parametrize("fault", ["deleted", "cut short", "stale", "foreign"])
def test_derived_indexes_mend_themselves(tmp_path, fault):
    indexes = tmp_path / "kb" / "indexes"
    with KnowledgeBase(tmp_path / "kb") as kb, KnowledgeBase(tmp_path / "other") as other:
        kb.add([Document("gone", "Policy gone"), Document("secret", "Policy secret")])
        other.add([Document("x", "Policy x")])
        shutil.copytree(indexes, tmp_path / "stale")
        kb.remove(["gone"])
        kb.add([Document("secret", "Policy secret", allow=["hr"]), Document("new", "Policy new")])
    if fault == "cut short":
        cut_short(indexes)
    else:
        shutil.rmtree(indexes)
    if fault in ("stale", "foreign"):
        shutil.copytree(tmp_path / ("stale" if fault == "stale" else "other/indexes"), indexes)
    with KnowledgeBase(tmp_path / "kb") as kb:
        assert (
            found(kb.view([]), "policy", "keyword") == found(kb.view([]), "policy", "dense") == {("new", "Policy new")}
        )


def test_check_finds_and_repairs_a_changed_vector(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.add([Document("a", "Policy a")])
    [matrix] = tmp_path.rglob("matrix")
    matrix.write_bytes(matrix.read_bytes()[::-1])
    with KnowledgeBase(tmp_path) as kb:
        assert kb.check() == ["The vectors index differed from the stored chunks, and was rebuilt."]
        assert kb.check() == []


def test_a_missing_folder_is_empty_until_the_first_write(kb, tmp_path):
    assert (kb.ids(), kb.get("a"), kb.remove(["a"]).removed) == ([], None, [])
    for call in (kb.search, kb.ask):
        with pytest.raises(OpenbookError, match="no knowledge base"):
            call("anything")
    assert not (tmp_path / "kb").exists()


def test_many_writers_can_create_it_together(tmp_path):
    def add(number):
        with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
            return kb.add([Document(str(number), "Policy")]).added

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(add, range(6))) == [[str(number)] for number in range(6)]


@pytest.mark.parametrize(("name", "told"), [("notes.md", "not a knowledge base"), ("openbook.db", "not a database")])
def test_a_folder_that_is_no_knowledge_base_is_left_alone(write, name, told):
    folder = write({name: "My notes, which are long enough to be mistaken for a header. " * 9})
    with pytest.raises(OpenbookError, match=told):
        KnowledgeBase(folder)
    assert [file.name for file in folder.iterdir()] == [name]


def test_a_newer_format_is_refused(tmp_path):
    with KnowledgeBase(tmp_path, embedder="none") as kb:
        kb.add([Document("a", "Policy")])
    with closing(sqlite3.connect(Path(tmp_path, "openbook.db"))) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(OpenbookError, match=r"format version 99.*Upgrade"):
        KnowledgeBase(tmp_path)
