"""PostgreSQL as it is hosted: behind PgBouncer, and for a role that may not create an extension."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from openbook import Document, KnowledgeBase
from tests.support.databases import PgBouncer, running
from tests.support.synthetic import Synthetic


@pytest.fixture
def open_kb(tmp_path):
    return lambda url, schema: KnowledgeBase(
        f"{url}?schema={schema}", embedder=Synthetic(8), reranker="none", cache_folder=str(tmp_path)
    )


def test_two_schemas_behind_pgbouncer_never_cross(postgres, open_kb):
    with (
        running(PgBouncer, postgres) as pooler,
        open_kb(pooler.url, "pooled_hr") as hr,
        open_kb(pooler.url, "pooled_sales") as sales,
    ):

        def work(kb, name, number):
            kb.add([Document(f"{name}{number}", f"The figure of {name} is {number}.")])
            found = [passage.doc_id for mode in ("keyword", "dense") for passage in kb.search("figure", mode=mode)]
            return {doc_id.rstrip("0123456789") for doc_id in found + kb.ids()}

        for number in range(7):  # past the count at which psycopg would prepare a statement
            assert [work(hr, "hr", number), work(sales, "sales", number)] == [{"hr"}, {"sales"}]
        with ThreadPoolExecutor(2) as threads:
            assert (
                list(threads.map(work, [hr, sales] * 2, ["hr", "sales"] * 2, range(10, 14))) == [{"hr"}, {"sales"}] * 2
            )
        assert (hr.check(compact=True), len(hr.ids()), len(sales.ids())) == ([], 9, 9)
        with psycopg.connect(pooler.url) as other_program:
            assert "pooled" not in other_program.execute("SHOW search_path").fetchone()[0]


def test_an_installed_extension_is_not_created_again(postgres, open_kb):
    """Azure refuses CREATE EXTENSION to ordinary roles. An event trigger does so here."""
    name = f"azure_{secrets.token_hex(4)}"
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    url = f"{postgres.url.rpartition('/')[0]}/{name}"
    with psycopg.connect(url) as connection:
        connection.execute("""CREATE EXTENSION vector;
            CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE insufficient_privilege; END $$;
            CREATE EVENT TRIGGER refusing ON ddl_command_start
                WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION refuse()""")
    with open_kb(url, "openbook") as kb:
        assert kb.add([Document("a", "Text.")]).added == ["a"]
