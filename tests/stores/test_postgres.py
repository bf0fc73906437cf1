import re
import sys
from pathlib import Path

import numpy as np
import psycopg
import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from tests.conftest import HANDBOOK
from tests.stores.churn import found
from tests.support.databases import PASSWORD, free_port
from tests.support.fake_providers import FakeProviders, Reply
from tests.support.serving import serving, until
from tests.support.synthetic import Synthetic


@pytest.fixture
def site(new_site):
    return new_site("postgres")


def test_knowledge_bases_in_one_database_are_apart(site, new_site):
    with site.open() as one, new_site("postgres").open() as other:
        one.add([Document("a", "Policy one")])
        other.add([Document("a", "Policy other")])
        assert [found(kb, "policy", "hybrid") for kb in (one, other)] == [
            {("a", "Policy one")},
            {("a", "Policy other")},
        ]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have cache folders of their own")
@pytest.mark.parametrize(("xdg_cache_home", "cache"), [("", "home/.cache/openbook"), ("{}/xdg", "xdg/openbook")])
def test_the_keyword_index_is_in_the_users_cache_folder(site, tmp_path, monkeypatch, xdg_cache_home, cache):
    monkeypatch.delenv("OPENBOOK_CACHE_FOLDER")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", xdg_cache_home.format(tmp_path))
    with site.open(embedder="none", reranker="none") as kb:
        kb.add([Document("a", "Policy a")])
        assert found(kb, "policy", "keyword") == {("a", "Policy a")}
    [own] = (tmp_path / cache).iterdir()
    assert own.stat().st_mode & 0o777 == 0o700 and list(own.glob("*/keywords-*"))


def test_the_graph_gives_k_results_under_any_filter(site, new_site, monkeypatch):
    monkeypatch.setattr("openbook.stores.postgres.embeddings._FEW_NUMBERS", 0)
    embedder, texts = Synthetic(32), [f"topic{n % 20} text {n}" for n in range(9000)]
    with new_site("embedded").open(embedder=embedder, chunk_tokens=16) as built:
        for number in range(90):
            built.add(
                [
                    Document(
                        str(number),
                        "\n\n".join(f"{text} {'pad ' * 10}" for text in texts[number::90]),
                        allow=["most" if number else "few"],
                    )
                ]
            )
        built.copy(site.location)
        with site.open(embedder=embedder) as kb:
            for groups in (["most", "few"], ["most"], ["few"]):
                exact, ours = (
                    each.view(groups)
                    .search("topic3 query", 10, mode="dense", rerank=False)
                    .trace.stage("dense")
                    .candidates
                    for each in (built, kb)
                )
                assert len(ours) == 100
                assert np.mean([hit in ours for hit in exact[:10]]) >= 0.9
    scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelid = 'nearest_1'::regclass"
    with site.open(embedder=embedder) as kb:

        def has_used_the_graph():
            with kb._engine.store.read() as snapshot:
                return snapshot.value(scans) == 2

        until(has_used_the_graph)


def test_a_restart_in_mid_sync_is_an_error_and_loses_no_commit(site, postgres):
    def documents():
        yield from (Document(str(n), f"Policy {n}") for n in range(600))
        postgres.stop()
        yield Document("last", "Policy last")

    with site.open(embedder="none") as kb:
        try:
            with pytest.raises(OpenbookError, match="server is running"):
                kb.sync(documents(), name="all")
        finally:
            postgres.start()
        assert len(kb.ids()) == 500
        postgres.stop()
        postgres.start()
        assert (len(kb.add(Document(str(n), f"Policy {n}") for n in range(500, 600)).added), kb.check()) == (100, [])


def test_check_repairs_lost_embeddings(site):
    with site.open() as kb:
        kb.add([Document("a", "Policy a")])
        with kb._engine.store.write() as tx:
            tx.rows("DELETE FROM embeddings")
        assert "rebuilt" in kb.check()[0]
        assert found(kb, "policy", "dense") == {("a", "Policy a")}


def test_a_database_without_pgvector_is_an_error(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE plain LOGIN PASSWORD '{PASSWORD}'")
        owner.execute("CREATE DATABASE bare OWNER plain")
    url = postgres.url.replace("tester", "plain").removesuffix("postgres") + "bare"
    with KnowledgeBase(url, embedder="none") as kb, pytest.raises(OpenbookError, match="CREATE EXTENSION vector"):
        kb.add([Document("a", "Policy")])


def test_a_schema_that_holds_something_else_is_left_alone(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as owner:
        owner.execute("CREATE SCHEMA shop; CREATE TABLE shop.documents (id int)")
    with pytest.raises(OpenbookError, match="not a knowledge base"):
        KnowledgeBase(f"{postgres.url}?schema=shop")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tester:s3cret@127.0.0.1:{closed}/db",
        "postgresql://tester:s3cret@127.0.0.1:{open}/postgres",
        "postgresql://tester@127.0.0.1:{open}/postgres?password=s3cret",
        "postgresql://tester:a@s3cret@127.0.0.1:{closed}/db",
        "postgresql://tester:s3cret/a@127.0.0.1:{closed}/db",
        "postgresql://tester:s3cret%zz@127.0.0.1:{closed}/db",
        "postgresql://tester:s3cret@127.0.0.1:{closed}/db?schema=a;b",
        "postgresql+psycopg://tester:s3cret@127.0.0.1:{closed}/db",
    ],
)
def test_a_password_never_shows(openbook, postgres, url):
    url = url.format(open=postgres.port, closed=free_port())
    for arguments in (["status", "--kb", url], ["copy", url, "backup"], ["status", url]):
        run = openbook(*arguments)
        assert (run.code, "s3cret" in run.out + run.err, "unexpected" in run.err) == (2, False, False)


def test_a_server_sees_an_indexers_commits_and_keys(site, openbook, tmp_path, write):
    with serving(tmp_path, "--reader", "none", location=site.location) as server:
        openbook("index", write({"pay.md": "Payday is the 26th."}), "--allow", "hr", *site.flags)
        client = server.client(server.key("ana", "hr"))
        assert "26th" in client.post("/v1/ask", json={"question": "When is payday?"}).json()["text"]
        assert client.get("/v1/documents", params={"contains": "PAY"}).json()["total"] == 1
        assert PASSWORD not in server.log + openbook("status", "--json", *site.flags).out


def test_the_classic_recipe(site, openbook, monkeypatch):
    """As docs/scaling.md gives it. OpenAI is a fake, whose vectors count words."""
    [recipe] = re.findall(
        r"```toml\n(.*?)```", (HANDBOOK.parents[1] / "docs" / "scaling.md").read_text("utf-8"), re.DOTALL
    )
    Path("openbook.toml").write_text(recipe)
    with FakeProviders() as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        assert openbook("index", HANDBOOK, *site.flags).code == 0
        fake.script += [
            Reply(("Full-time staff get 25 days of paid annual leave a year [1].",))
        ] * 2  # the query's embedding takes one
        answer = openbook("ask", "How many days of annual leave do I get?", "--json", *site.flags).json
        fake.shutdown()
    stages = {stage["name"]: len(stage["candidates"]) for stage in answer["trace"]["stages"]}
    assert (stages["dense"] > 20, 5 < stages["reranked"] <= 20, len(answer["passages"])) == (True, True, 5)
    assert ("25 days" in answer["citations"][0]["quote"], answer["verification"]["supported"]) == (True, True)
    assert openbook("status", "--json", *site.flags).json["embedder"]["name"] == "openai:text-embedding-3-small"
