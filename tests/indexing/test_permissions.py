import pytest

from openbook import Document, OpenbookError

SALARIES = "The director earns 90,000 pounds."


@pytest.fixture
def docs(kb, write):
    docs = write({"welcome.md": "Welcome to the company.", "hr/salaries.md": SALARIES})
    kb.sync(docs)
    kb.sync(docs / "hr", allow=["hr", "board"])
    return docs


def public(kb):
    return kb.view([]).ids()


@pytest.mark.parametrize("mode", ["hybrid", "dense", "keyword"])
def test_a_view_sees_only_what_its_groups_may(kb, docs, mode):
    staff, question = kb.view(["staff"]), "What does the director earn?"
    answer = staff.ask(question, mode=mode)
    assert answer.refused
    assert "salaries" not in repr(answer)
    assert staff.get("docs/hr/salaries.md") is None
    assert not staff.search(question, mode=mode, where={"doc_id": "docs/hr/salaries.md"})
    assert "90,000" in kb.view(["staff", "board"]).ask(question, mode=mode).text


def test_spelling_is_never_mended_from_forbidden_text(kb, docs):
    assert kb.search("directr").trace.queries[-1] == "director"
    assert kb.view([]).search("directr").trace.queries == ["directr"]


def test_a_file_added_later_is_restricted_and_the_deepest_rule_wins(kb, docs, write):
    write({"hr/bonus.md": "Bonuses.", "hr/open/faq.md": "Questions."})
    kb.sync(docs)
    assert public(kb) == ["docs/welcome.md"]
    kb.sync(docs / "hr" / "open", allow=[])
    kb.sync(docs, allow=["staff"])
    assert public(kb) == ["docs/hr/open/faq.md"]
    assert kb.view(["staff"]).ids() == ["docs/hr/open/faq.md", "docs/welcome.md"]


def test_a_renamed_folder_takes_its_restriction_along(kb, docs, write):
    kb.sync(docs, allow=[])
    (docs / "hr").rename(docs / "people")
    write({"people/new.md": "New."})
    assert "docs/people was moved" in kb.sync(docs).warnings[0]
    assert public(kb) == ["docs/welcome.md"]


def test_a_file_moved_out_stays_restricted_until_it_is_made_public(kb, docs):
    (docs / "hr" / "salaries.md").rename(docs / "pay.md")
    kb.sync(docs)
    assert public(kb) == ["docs/welcome.md"]
    kb.sync(docs / "pay.md", allow=[])
    assert public(kb) == ["docs/pay.md", "docs/welcome.md"]


def test_a_lone_file_stays_restricted_when_its_folder_is_synced(kb, write):
    docs = write({"salaries.md": SALARIES, "welcome.md": "Welcome."})
    kb.sync(docs / "salaries.md", allow=["hr"])
    kb.sync(docs)
    assert public(kb) == ["docs/welcome.md"]


def test_none_keeps_or_inherits_and_an_empty_list_opens(kb, docs):
    kb.add([Document("a", "One.", allow=["hr"]), Document("a", "Two.")])
    kb.add([Document("a", "Three."), Document("docs/hr/salaries.md", "Replaced."), Document("docs/hr/x", "Added.")])
    kb.sync([Document("t1", "Own.", allow=["it"]), Document("t2", "Inherited.")], name="desk", allow=["staff"])
    kb.sync([Document("t1", "Edited."), Document("t2", "Edited.")], name="desk")
    assert public(kb) == ["docs/welcome.md"]
    assert [kb.get(ticket).allow for ticket in ("t1", "t2")] == [["it"], ["staff"]]
    assert kb.add([Document("a", "Three.", allow=[])]).updated == ["a"]
    assert public(kb) == ["a", "docs/welcome.md"]


@pytest.mark.parametrize("groups", ["hr", "", None, [None], [" "], {"hr": True}])
def test_a_slip_in_groups_is_an_error(kb, docs, groups):
    with pytest.raises(OpenbookError, match="groups"):
        kb.view(groups)
    if groups is not None:
        with pytest.raises(OpenbookError, match="allow"):
            kb.sync(docs / "hr", allow=groups)
    assert public(kb) == ["docs/welcome.md"]
