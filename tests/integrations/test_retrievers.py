"""Each retriever, in its real framework."""

import asyncio

import pytest

from openbook import Document, KnowledgeBase

TEXT = "# Welcome\n\nHello.\n\n# Pay\n\nPayday is the 26th."


@pytest.fixture
def view(tmp_path, monkeypatch):
    monkeypatch.setenv("HAYSTACK_TELEMETRY_ENABLED", "False")
    with KnowledgeBase(tmp_path / "kb", embedder="none", reranker="none", passage_chars=0) as kb:
        kb.add(
            [
                Document("pay", TEXT, "Pay", {"year": 2026, "start": "theirs"}, pages=[0, TEXT.index("# Pay")]),
                Document("old", "Payday was the 1st.", metadata={"year": 2020}),
                Document("secret", "Payday for directors is Zq.", metadata={"year": 2026}, allow=["hr"]),
            ]
        )
        yield kb.view(["staff"])


def assert_cites(found):
    [(text, metadata)] = found
    assert "26th" in text and text == TEXT[metadata["start"] : metadata["end"]]
    assert (metadata["doc_id"], metadata["page"], metadata["year"]) == ("pay", 2, 2026)


def test_langchain(view):
    from openbook.integrations.langchain import OpenbookRetriever

    chain = OpenbookRetriever(view=view, where={"year": 2026}) | (
        lambda found: [(d.page_content, d.metadata) for d in found]
    )
    assert_cites(chain.invoke("payday"))
    assert_cites(asyncio.run(chain.ainvoke("payday")))
    assert [len(OpenbookRetriever(view=view).invoke("payday", **given)) for given in ({}, {"k": 1})] == [2, 1]


def test_llama_index(view):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from openbook.integrations.llama_index import OpenbookRetriever

    retriever = OpenbookRetriever(view=view, where={"year": 2026})
    response = RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query("payday")  # it echoes its prompt
    assert ("page: 2" in str(response), "relevance" in str(response)) == (True, False)
    for nodes in (response.source_nodes, asyncio.run(retriever.aretrieve("payday"))):
        assert_cites([(node.text, node.metadata) for node in nodes])
        assert (nodes[0].node.ref_doc_id, nodes[0].node.end_char_idx) == ("pay", len(TEXT))


def test_haystack(view):
    from haystack import Pipeline

    from openbook.integrations.haystack import OpenbookRetriever

    pipeline = Pipeline()
    pipeline.add_component("retriever", OpenbookRetriever(view=view, where={"year": 2026}))
    assert_cites([(each.content, each.meta) for each in pipeline.run({"query": "payday"})["retriever"]["documents"]])
    assert len(OpenbookRetriever(view).run("payday", top_k=1)["documents"]) == 1
