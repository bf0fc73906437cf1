"""Groups, cursors and originals, in each database."""

import pytest

from openbook.errors import OriginalChangedError, SourceError
from tests.support.connectors import Desk
from tests.support.synthetic import Synthetic

ANA, BEN = "user:ana@example.com", "user:ben@example.com"
NO_MODELS = {"embedder": Synthetic(8), "reranker": "none", "reader": "none"}


@pytest.fixture
def kb(database):
    with database.open(**NO_MODELS) as opened:
        yield opened


@pytest.fixture
def desk():
    desk = Desk()
    desk.group("desk:hr", ANA)
    desk.put("pay", "Salaries are secret.", allow=["desk:hr"])
    return desk


def found(view):
    by_mode = [[passage.doc_id for passage in view.search("Salaries", mode=mode)] for mode in ("keyword", "dense")]
    assert by_mode == [view.ids()] * 2
    return view.ids()


def test_a_change_of_membership_holds_for_the_next_question_and_rewrites_nothing(kb, desk):
    kb.sync(desk, name="desk")
    ana, ben = kb.view(["user:Ana@example.com"]), kb.view([BEN])
    assert (found(ana), found(ben)) == (["desk/pay"], [])
    desk.group("desk:hr", BEN)
    report = kb.sync(desk, name="desk")
    assert (report.updated, report.embedded, desk.fetched) == ([], 0, ["pay"])
    assert (found(ana), found(ben)) == ([], ["desk/pay"])


def test_groups_nest_may_form_a_ring_and_may_need_all_of_their_members(kb, desk):
    desk.group("desk:space", "desk:staff")
    desk.group("desk:staff", "desk:space", ANA, BEN)
    desk.group("desk:both", "desk:space", "desk:hr", needs_all=True)
    desk.group("desk:empty", needs_all=True)
    for name in ("space", "both", "empty"):
        desk.put(name, "Text.", allow=[f"desk:{name}"])
    kb.sync(desk, name="desk")
    assert kb.view([ANA]).ids() == ["desk/both", "desk/pay", "desk/space"]
    assert (kb.view([BEN]).ids(), kb.view(["desk:hr"]).ids()) == (["desk/space"], ["desk/pay"])


@pytest.mark.parametrize("widened", [("desk:hr", BEN), ("desk:both", "desk:staff")])
def test_a_sync_that_stops_takes_members_out_of_a_group_and_lets_none_in(kb, desk, widened):
    desk.group("desk:staff", ANA, BEN)
    desk.group("desk:both", "desk:staff", "desk:hr", needs_all=True)
    for path in ("pay", "leave"):
        desk.put(path, "Text.", allow=["desk:both"])
    kb.sync(desk, name="desk")
    desk.group(*widened)
    desk.put("slow", "Text.", allow=["desk:both"])
    desk.relabel("pay", allow=["board"])  # so Ben has never had a right to it
    desk.failures["slow"] = SourceError("The desk is over its rate limit.")
    with pytest.raises(SourceError):
        kb.sync(desk, name="desk")
    assert (kb.view([ANA]).ids(), kb.view([BEN]).ids()) == ([], [])
    desk.failures.clear()
    kb.sync(desk, name="desk")
    assert kb.view([BEN]).ids() == ["desk/leave", "desk/slow"]


def test_a_setting_maps_a_group_to_a_name_that_callers_have(kb, database, desk):
    kb.sync(desk, name="desk")
    with database.open(group_aliases={"desk:hr": ["people"]}, **NO_MODELS) as mapped:
        assert (found(mapped.view(["people"])), found(mapped.view(["staff"]))) == (["desk/pay"], [])
    assert kb.view(["people"]).ids() == []


def test_members_go_with_the_last_source_that_has_their_group(kb, desk):
    other = Desk()
    other.put("pay", "Salaries.", allow=["desk:hr"])
    for connector, name in [(desk, "one"), (desk, "two"), (other, "other")]:
        kb.sync(connector, name=name)
    kb.remove(source="one")
    assert kb.view([ANA]).ids() == ["other/pay", "two/pay"]
    kb.remove(source="two")
    assert kb.view([ANA]).ids() == []


def test_an_original_is_fetched_again_for_those_in_view_until_it_changes(kb, write, desk):
    docs = write({"pay.csv": (data := "name,pay\r\nZoë,1\r\n".encode("cp1252"))})
    kb.sync(docs, allow=["hr"])
    kb.sync(desk, name="desk")
    original = kb.view(["hr"]).original("docs/pay.csv")
    assert (original.name, original.media_type, original.data) == ("pay.csv", "text/csv", data)
    assert [kb.view([]).original("docs/pay.csv"), kb.original("missing"), kb.original("desk/pay")] == [None] * 3
    for change in (lambda: write({"pay.csv": data.replace(b"1", b"2")}), (docs / "pay.csv").unlink):
        change()
        with pytest.raises(OriginalChangedError):
            kb.original("docs/pay.csv")


def test_kept_originals_outlive_their_files_and_go_with_their_last_document(kb, database, write, new_site):
    data = b"Dogs are welcome. " * 8000
    kb.sync(docs := write({"a.txt": data, "b.txt": data}))
    with database.open(keep_originals=True, **NO_MODELS) as keeping:
        assert keeping.sync(docs).embedded == 0
    write({"a.txt": "Changed.", "b.txt": "Changed."})
    kb.remove(["docs/a.txt"])
    kb.copy((site := new_site("embedded")).location)
    with site.open(**NO_MODELS) as copy:
        assert kb.original("docs/b.txt").data == copy.original("docs/b.txt").data == data
    kb.remove(["docs/b.txt"])
    with kb._engine.store.read() as snapshot:
        assert snapshot.value("SELECT count(*) FROM originals") == 0
