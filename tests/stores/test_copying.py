import threading

import pytest

from openbook import Document
from openbook.api.backend import Backend
from openbook.stores.sql.copying import ACTIVITY_TABLES, TABLES
from tests.stores.churn import document, found
from tests.stores.test_contract import AWKWARD, FILTERS
from tests.support.synthetic import Synthetic


def test_a_copy_there_and_back_keeps_everything_and_embeds_nothing(new_site, openbook):
    first, second, third = new_site("embedded"), new_site("postgres"), new_site("embedded")
    with first.open() as kb:
        kb.add([*AWKWARD, Document("gone", "Gone.")])
        kb.remove(["gone"])
        kb.sync([Document("pay", "Salaries.")], name="payroll", allow=["hr"])
        key = openbook("keys", "create", "ana", "--group", "hr", *first.flags).out.strip()
        assert openbook("copy", first.location, second.location, "--json").json["documents"] == 5
        assert "hunter2" not in openbook("copy", second.location, third.location).out
        for site in (second, third):
            with site.open() as copy:
                assert [*map(copy.get, copy.ids())] == [*map(kb.get, kb.ids())]
                assert [copy.ids(where=where) for where in FILTERS] == [kb.ids(where=where) for where in FILTERS]
                assert found(copy, "text", "dense") == found(kb, "text", "dense")
                assert (copy.status().pending, Backend.over(copy._engine).keys.find(key).groups, copy.check()) == (
                    0,
                    ["hr"],
                    [],
                )
    with second.open() as copy:
        assert copy.sync([Document("pay", "Salaries."), Document("new", "New.")], name="payroll").embedded == 1
        assert copy.get("new").allow == ["hr"]
    run = openbook("copy", first.location, second.location)
    assert (run.code, "already holds" in run.err) == (2, True)


@pytest.mark.parametrize("target", ["embedded", "postgres"])
def test_a_backup_taken_while_others_write_is_of_one_commit(database, new_site, target):
    done, embedder = threading.Event(), Synthetic(8)
    with database.open(embedder=embedder) as kb:

        def write(version=0):
            while not done.is_set():
                kb.add([document(number, version) for number in range(30)])
                version += 1

        kb.add([document(number, 0) for number in range(30)])
        (writer := threading.Thread(target=write)).start()
        try:
            for backup in (backups := [new_site(target) for _ in range(3)]):
                kb.copy(backup.location)
        finally:
            done.set()
            writer.join()
    for backup in backups:
        with backup.open(embedder=embedder) as copy:
            version = copy.get("0").metadata["version"]
            assert [copy.get(str(number)) for number in range(30)] == [
                document(number, version) for number in range(30)
            ]
            assert len(found(copy, "section", "keyword")) == 90


def test_a_copy_takes_every_table(database, new_site):
    with database.open(embedder="none") as kb:
        kb.add([Document("a", "A.")])
        question = ("q", "2026-01-01", "Why?", b"\0\1", "unsure", 12, 3, 4, 0.000123)
        with kb._engine.store.activity(writes=True) as activity, kb._engine.store.read() as snapshot:
            tables = activity.connection.columns() | snapshot.connection.columns()
            assert tables.keys() - {"changes", "embeddings", "openbook_format"} == {*TABLES, *ACTIVITY_TABLES}
            activity.rows(f"INSERT INTO questions VALUES ({', '.join('?' * len(question))})", *question)
        kb.copy((site := new_site("embedded")).location)
    with site.open(embedder="none") as copy, copy._engine.store.activity() as activity:
        assert activity.rows("SELECT * FROM questions") == [question]
