import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook import Document, KnowledgeBase, OpenbookError

MODES = ["hybrid", "dense", "keyword"]
METADATA = {
    "a": {"year": 2024, "tags": ["hr", "pay"], "live": True, "date": "2024-05-01"},
    "b": {"year": 2025.0, "tags": ["it"], "live": False, "date": "2025-01-31"},
    "c": {"year": "2026", "live": 1},
    "d": {},
}


@pytest.fixture(scope="module")
def policies(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("policies")) as kb:
        kb.add(Document(doc_id, f"Policy {doc_id}.", metadata=metadata) for doc_id, metadata in METADATA.items())
        yield kb


def test_passages_are_ranges_with_their_place(handbook):
    passages = handbook.search("when are salaries paid")
    assert len(passages) == 5
    assert (passages[0].doc_id, passages[0].page) == ("handbook/money/pay-and-reviews.pdf", 1)
    assert all(p.text == handbook.get(p.doc_id).text[p.start : p.end] for p in passages)
    assert [p.score for p in passages] == sorted((p.score for p in passages), reverse=True)
    assert [stage.name for stage in passages.trace.stages] == ["keyword", "dense", "fused", "reranked", "passages"]


@pytest.mark.parametrize("options", [{}, {"rerank": False}, {"rerank": False, "mode": "keyword"}])
def test_relevance_is_comparable_across_queries(handbook, options):
    assert handbook.search("annual leave allowance", **options)[0].relevance > 0.5
    assert handbook.search("how long do sea turtles hold their breath", **options)[0].relevance < 0.1


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_codes_are_found_as_typed(kb, mode):
    codes = ["DEC-0054", "DEC-0045", "DEC-54", "max_retry_count", "max_count_retry", "v2.3.1", "v2.1.3", "v2.3.10"]
    kb.add([Document(code, f"The record for {code} was reviewed.") for code in codes])
    kb.add([Document("decoy", "What is the max retry count? It is the max count of a retry. Dec 0054 v2 3 1.")])
    for code in codes:
        assert kb.search(code, mode=mode)[0].doc_id == code
        assert kb.search(f"what is {code.lower()}?", mode=mode)[0].doc_id == code


def test_scripts_without_spaces_are_searchable(kb):
    kb.add([Document("leave", "员工每年有二十五天年假。"), Document("pay", "工资在每月二十六日发放。")])
    assert [passage.doc_id for passage in kb.search("年假有几天", mode="keyword")] == ["leave"]


def test_typing_slips_are_mended_and_other_words_are_not(handbook):
    assert handbook.search("how long is probaton").trace.queries[-1] == "how long is probation"
    assert handbook.search("is there a mortgage scheme").trace.queries == ["is there a mortgage scheme"]


@given(
    st.lists(st.sampled_from(['"', ":", " AND ", "(", "*", "\\", "\0", "\ud800", "text:", "-"]) | st.text(), min_size=1)
)
def test_any_query_is_just_text(policies, parts):
    assert len(policies.search("".join(parts)[:200] + " policy", rerank=False)) == 4


def test_a_query_longer_than_the_windows_is_read_to_its_end(handbook):
    assert "Dogs" in handbook.search("hm " * 700 + "are dogs welcome", mode="keyword", k=1)[0].text


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"year": 2025}, "b"),
        ({"year": {"$gte": 2025}}, "b"),
        ({"year": {"$gt": 2023, "$lt": 2025}}, "a"),
        ({"year": {"$ne": 2024}}, "bcd"),
        ({"year": {"$in": [2024, "2026"]}}, "ac"),
        ({"tags": "hr"}, "a"),
        ({"tags": {"$nin": ["pay", "it"]}}, "cd"),
        ({"tags": {"$in": []}}, ""),
        ({"live": True}, "a"),
        ({"date": {"$lte": "2024-12-31"}}, "a"),
        ({"$or": [{"doc_id": "d"}, {"$and": [{"live": False}, {"tags": "it"}]}]}, "bd"),
        ({"x'); DROP TABLE facts; --": "y"}, ""),
        ({}, "abcd"),
    ],
)
def test_filters(policies, mode, where, expected):
    assert sorted(p.doc_id for p in policies.search("policy", where=where, mode=mode, rerank=False)) == list(expected)


@pytest.mark.parametrize(
    "where",
    ["year=2025", [], {"year": {"$like": 1}}, {"$not": {}}, {"$or": []}, {"a": [1]}, {"a": {"$in": "x"}}, {"a": None}],
)
def test_a_bad_filter_is_told(policies, where):
    with pytest.raises(OpenbookError, match="Bad `where` filter"):
        policies.search("policy", where=where)


@pytest.mark.parametrize("mode", MODES)
def test_a_narrow_filter_still_returns_k(tmp_path, mode):
    with KnowledgeBase(tmp_path, pool=10) as kb:
        kb.add(Document(f"near{n}", f"Leave policy {n}.", allow=["hr"]) for n in range(80))
        kb.add(Document(f"far{n}", f"Visitors leave bags at desk {n}.", metadata={"far": True}) for n in range(6))
        for found in kb.search("leave policy", where={"far": True}, mode=mode), kb.view([]).search("leave", mode=mode):
            assert [passage.doc_id[:3] for passage in found] == ["far"] * 5


def test_neighbouring_hits_become_one_passage_and_no_text_comes_twice(tmp_path):
    about = " ".join(f"Bicycles are stored in rack {n}." for n in range(12))
    text = " ".join([*(f"Lunch is served at table {n}." for n in range(60)), about])
    with KnowledgeBase(tmp_path, chunk_tokens=32, chunk_overlap=10) as kb:
        kb.add([Document("d", text)])
        passages = kb.search("Where are bicycles stored?")
    assert about in passages[0].text
    assert all(a.end <= b.start for a, b in itertools.pairwise(sorted(passages, key=lambda passage: passage.start)))


@pytest.mark.parametrize(
    ("options", "told"),
    [({"query": " "}, "empty"), ({"query": "x" * 9000}, "Shorten"), ({"k": 0}, "`k`"), ({"mode": "fuzzy"}, "hybrid")],
)
def test_bad_arguments_are_told(policies, options, told):
    with pytest.raises(OpenbookError, match=told):
        policies.search(**{"query": "policy"} | options)
