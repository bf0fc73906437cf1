"""What changes once a knowledge base is large. The bounds are lowered, so that a small one passes them."""

import shutil

import numpy as np
import pytest

from openbook import Document, KnowledgeBase
from openbook.stores.derived.scanning import highest
from tests.stores.churn import found
from tests.support.synthetic import Synthetic


def notes(count):
    """Those on topic 0 are never open, so a search for it finds nothing in view among its best."""
    return [
        Document(str(n), f"topic{n % 4} note {'word ' * (n % 7)}{n}", metadata={"open": n % 4 > 0, "number": n})
        for n in range(count)
    ]


def ranked(kb, query, stage, **options):
    return [hit.doc_id for hit in kb.search(query, rerank=False, **options).trace.stage(stage).candidates]


def rows(kb, table):
    with kb._engine.store.read() as snapshot:
        return snapshot.value(f"SELECT count(*) FROM {table}")


@pytest.mark.parametrize("kind", ["embedded", "postgres", "chroma"])
def test_a_broad_filter_finds_what_an_unfiltered_search_has_in_view(new_site, kind):
    site, embedder = new_site(kind), Synthetic(32)
    with site.open(embedder=embedder, pool=5) as kb, site.open(embedder=embedder, pool=1000) as whole:
        kb.add(notes(800))
        for query in ("topic1 17", "topic0 16"):
            in_view = [doc_id for doc_id in ranked(whole, query, "dense") if int(doc_id) % 4]
            assert ranked(kb, query, "dense", where={"open": True}) == in_view[:5]
        assert ranked(kb, "topic1 17", "keyword", where={"open": True})[0] == "17"
        assert ranked(kb, "topic0 17", "keyword", where={"open": True}) == ["17"]
        assert [int(doc_id) % 4 > 0 for doc_id in ranked(kb, "topic0 note", "keyword", where={"open": True})] == [
            True
        ] * 5


def test_a_filter_follows_a_change_of_metadata_by_another_writer(database):
    with database.open(embedder="none") as kb, database.open() as other:
        kb.add([Document("a", "Policy a", metadata={"open": True}), Document("b", "Policy b", metadata={"open": 1})])
        assert [ranked(kb, "policy", "keyword", where={"open": value}) for value in (True, 1)] == [["a"], ["b"]]
        other.add([Document("b", "Policy b", metadata={"open": True})])
        assert sorted(ranked(kb, "policy", "keyword", where={"open": True})) == ["a", "b"]


def test_a_kept_filter_follows_documents_that_come_change_and_go(database):
    with database.open(embedder="none") as kb, database.open() as other:
        kb.add(notes(100))

        def policies():
            return sorted(ranked(kb, "policy", "keyword", where={"open": True}))

        assert policies() == []
        other.add([Document(name, f"Policy {name}", metadata={"open": name != "c"}) for name in "abc"])
        assert policies() == ["a", "b"]
        other.add([Document(name, f"New policy {name}", metadata={"open": name == "c"}) for name in "bc"])
        assert policies() == ["a", "c"]
        other.remove(["c"])
        assert policies() == ["a"]
        other.add([Document("b", "New policy b", metadata={"open": True})])
        assert policies() == ["a", "b"]


def test_a_kept_filter_is_not_carried_into_a_restored_backup(tmp_path):
    with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
        kb.add(notes(100))
        kb.copy(tmp_path / "backup")
        kb.add([Document("lost", "Policy", metadata={"open": False})])
        assert ranked(kb, "policy", "keyword", where={"open": True}) == []
        with KnowledgeBase(tmp_path / "backup") as backup:
            backup.add([Document("new", "Policy", metadata={"open": True})])
        shutil.rmtree(tmp_path / "kb")
        (tmp_path / "backup").rename(tmp_path / "kb")
        assert ranked(kb, "policy", "keyword", where={"open": True}) == ["new"]


def test_a_scan_by_bits_finds_the_nearest_in_any_view(tmp_path, monkeypatch):
    with KnowledgeBase(tmp_path / "exact", embedder=Synthetic(256), pool=10) as exact:
        for name, value in (("_MOST_WITHOUT_BITS", 2000), ("_LEAST_RESCORED", 0), ("_WEIGHED_FOR_A_RESCORED", 3)):
            monkeypatch.setattr(f"openbook.stores.derived.vectors.{name}", value)
        exact.add(notes(1500))
        searches = [("topic1 query", None), ("topic0 query", {"open": True}), ("topic2 query", {"number": {"$lt": 12}})]
        expected = [ranked(exact, query, "dense", where=where) for query, where in searches]
        assert not list(tmp_path.rglob("bits"))
        monkeypatch.setattr("openbook.stores.derived.scanning._ROWS_IN_A_BLOCK", 700)

        for _ in range(2):  # the dropped rows are as near as those that replace them
            exact.remove([str(n) for n in range(600)])
            exact.add(notes(600))
        [bits] = tmp_path.rglob("bits")
        assert [ranked(exact, query, "dense", where=where) for query, where in searches] == expected
        assert exact.check() == []
        bits.write_bytes(bits.read_bytes()[::-1])
        assert exact.check() == ["The vectors index differed from the stored chunks, and was rebuilt."]


def test_the_log_stays_short_and_an_index_from_before_a_trim_starts_again(database, tmp_path, monkeypatch):
    monkeypatch.setattr("openbook.stores.sql.trimming._KEPT", 4)
    with database.open(embedder=Synthetic(8)) as kb:
        kb.add([Document("gone", "Policy gone")])
        kb.add([Document("kept", "Policy kept")])
        assert len(found(kb, "policy", "keyword")) == 2
        [indexes] = tmp_path.rglob("keywords-v*")
        shutil.copytree(indexes, tmp_path / "stale")
        kb.remove(["gone"])
        for number in range(25):
            kb.add([Document("changing", f"Policy {number}")])
        assert rows(kb, "changes") < 40
    shutil.rmtree(indexes)
    shutil.copytree(tmp_path / "stale", indexes)
    with database.open(embedder=Synthetic(8)) as kb:
        assert found(kb, "policy", "keyword") == {("kept", "Policy kept"), ("changing", "Policy 24")}
        assert kb.check() == []


def test_compaction_rebuilds_the_indexes_though_the_log_has_forgotten_a_removal(tmp_path, monkeypatch):
    monkeypatch.setattr("openbook.stores.sql.trimming._KEPT", 1)
    with KnowledgeBase(tmp_path, embedder="none") as kb:
        kb.add([Document("gone", "zebraquux"), Document("kept", "Policy")])
        kb.remove(["gone"])
        kb.add(notes(5))
        assert rows(kb, "changes WHERE is_added = 0") == 0
        kb.check(compact=True)
    assert not any(b"zebraquux" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_reindex_deletes_the_old_generation_in_batches_and_a_later_write_goes_on(database, monkeypatch):
    monkeypatch.setattr("openbook.stores.sql.transaction._BATCH", 10)
    with database.open(embedder=Synthetic(8)) as kb:
        kb.add(notes(25))
        with monkeypatch.context() as stopped:
            stopped.setattr("openbook.stores.store.SqlStore.tidy", lambda _: None)
            kb.reindex(chunk_tokens=100)
        assert (rows(kb, "chunks"), kb.status().chunks, kb.check()) == (50, 25, [])
        kb.add([])
        assert rows(kb, "chunks") == 40
        kb.reindex(chunk_tokens=110)
        assert [rows(kb, table) for table in ("chunks", "generations", "changes", "vectors")] == [25, 1, 50, 25]


def test_postgres_builds_its_graph_when_a_large_load_has_ended(new_site, monkeypatch):
    monkeypatch.setattr("openbook.stores.postgres.embeddings._FEW_ROWS", 50)
    graphs, during = "pg_indexes WHERE schemaname = current_schema() AND indexname = 'nearest_1'", set()
    with new_site("postgres").open(embedder=Synthetic(8)) as kb:
        kb.add(notes(10))
        kb.add(notes(200), progress=lambda *_: during.add(rows(kb, graphs)))
        assert (during, rows(kb, graphs), kb.check()) == ({0}, 1, [])


@pytest.mark.parametrize("step", [1, 7, 14, 15])
@pytest.mark.parametrize("count", [1, 100, 19_999, 30_000])
def test_the_highest_scores_are_found_even_if_a_sample_holds_all_of_them(step, count):
    scores = np.random.default_rng(0).random(20_000, np.float32)
    scores[::step] += 1
    assert scores[highest(scores, count)].tolist() == sorted(scores.tolist(), reverse=True)[:count]
