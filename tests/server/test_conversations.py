import subprocess
from pathlib import Path
from shutil import which

import pytest

from openbook import Document, KnowledgeBase
from tests.support.serving import events

BONUS = Document("bonus", "The retention bonus is Zq9000 pounds.", "Bonus", allow=["hr"])
PAYDAY = Document("payday", "Payday is the 26th. No bonus is paid then.", "Pay")
ABOUT_THE_BONUS = "What is the retention bonus?"


def ask(client, question=ABOUT_THE_BONUS, conversation="c", **fields):
    return client.post("/v1/ask", json={"question": question, "conversation": conversation, **fields})


def answers(client, conversation="c"):
    return [turn["answer"] for turn in client.get(f"/v1/conversations/{conversation}").json()["turns"]]


def listed(client, **parameters):
    return [each["id"] for each in client.get("/v1/conversations", params=parameters).json()["conversations"]]


def stored_bytes(location):
    if isinstance(location, Path):
        return b"".join(file.read_bytes() for file in location.rglob("*") if file.is_file())
    url, _, schema = location.partition("?schema=")
    return subprocess.check_output([Path(which("pg_ctl")).resolve().with_name("pg_dump"), "-n", schema, url])


def test_turns_are_stored_listed_searched_and_deleted_for_each_user(app):
    app.kb.add([BONUS, PAYDAY])
    ana, bob = app.user("ana", "hr"), app.user("bob", "hr")
    assert "turn" not in ask(ana, conversation=None).json()
    given = ask(ana).json()
    streamed = events(ask(ana, "When is payday at the Café?", "a/b", stream=True))[-1]
    ask(bob, "When is payday?")
    [turn] = ana.get("/v1/conversations/c").json()["turns"]
    assert (turn["id"], turn["question"]) == (given["turn"], ABOUT_THE_BONUS)
    assert [turn["answer"][name] for name in ("text", "citations")] == [given["text"], given["citations"]]
    assert [passage["text"] for passage in turn["answer"]["passages"]] == [p["text"] for p in given["passages"]]
    assert ana.get("/v1/conversations/a/b").json()["turns"][0]["id"] == streamed["turn"]
    assert (listed(ana), listed(ana, contains="CAFE when"), listed(ana, contains="zq9")) == (
        ["a/b", "c"],
        ["a/b"],
        ["c"],
    )
    assert (bob.get("/v1/conversations/a/b").status_code, bob.delete("/v1/conversations/a/b").status_code) == (404, 404)
    assert ana.delete("/v1/conversations/c").status_code == 200
    assert (listed(ana), listed(bob)) == (["a/b"], ["c"])
    app.kb.keys.revoke("bob")
    assert listed(app.user("bob", "hr")) == []


def test_stored_turns_are_the_history_of_a_follow_up(new_app, server):
    app = new_app(llm="openai:x", verifier="none")
    app.kb.add([BONUS, PAYDAY])
    ana, server.reply = app.user("ana", "hr"), "It is Zq9000 pounds [1]."
    ask(ana)
    ask(ana, "When is payday?")
    assert "It is Zq9000" in str(server.requests[-1])
    ask(ana, "When is payday?", history=[])
    assert "It is Zq9000" not in str(server.requests[-1])
    app.kb.remove(["bonus"])
    ask(ana, "When is payday?", "c")
    assert ABOUT_THE_BONUS not in str(server.requests[-1])


@pytest.mark.parametrize(
    "change",
    [
        lambda kb: kb.remove(["bonus"]),
        lambda kb: kb.add([Document("bonus", BONUS.text, allow=["board"])]),
        lambda kb: kb.add([Document("bonus", "The retention bonus is confidential.")]),
    ],
    ids=["removed", "restricted", "redacted"],
)
def test_an_answer_whose_source_is_lost_is_hidden_and_compaction_erases_it(app, location, change):
    app.kb.add([BONUS, PAYDAY])
    ana = app.user("ana", "hr")
    ask(ana)
    assert "bonus" in [passage["doc_id"] for passage in ask(ana, "When is payday, with no bonus?").json()["passages"]]
    change(app.kb)
    hidden, kept = answers(ana)
    assert (hidden, "26th" in kept["text"], listed(ana, contains="Zq9000")) == (None, True, [])
    assert "Zq9000" not in ana.get("/v1/conversations/c").text
    assert b"Zq9000" in stored_bytes(location)
    app.kb.check(compact=True)
    if app.kb.get("bonus") is None or app.kb.get("bonus").text != BONUS.text:
        assert b"Zq9000" not in stored_bytes(location)
    app.kb.add([BONUS])
    assert [answer and answer["outcome"] for answer in answers(ana)] == [None, "answered"]


def test_an_answer_follows_its_quote_through_an_edit(new_app):
    app = new_app()
    app.kb.add([BONUS])
    ana = app.user("ana", "hr")
    ask(ana)
    app.kb.add([Document("bonus", text := f"A new first line.\n\n{BONUS.text}")])
    [answer] = answers(ana)
    [citation] = answer["citations"]
    assert (text[citation["start"] : citation["end"]], answer["outdated"], answer["passages"]) == (BONUS.text, True, [])


def test_a_written_answer_is_hidden_with_any_passage_that_its_model_read(new_app, server):
    app = new_app(llm="openai:x", verifier="none")
    app.kb.add([BONUS, PAYDAY])
    ana, server.reply = app.user("ana", "hr"), "Payday is the 26th [1]."
    given = ask(ana, "When is payday, with no bonus?").json()
    assert ([each["doc_id"] for each in given["citations"]], len(given["passages"])) == (["payday"], 2)
    app.kb.remove(["bonus"])
    assert answers(ana) == [None]


def test_a_turn_is_saved_while_indexing_holds_the_write_lock(new_app, location):
    app = new_app(location, lock_timeout=0.1)
    app.kb.add([PAYDAY])
    ana = app.user("ana")
    ask(ana, "When is payday?", "warm")
    with KnowledgeBase(location) as other, other._engine.store.write() as tx:
        tx.put_state("busy", True)
        assert ask(ana, "When is payday?").json()["turn"]
        assert "26th" in answers(ana)[0]["text"]


def test_a_proxys_users_share_no_conversation(new_app):
    app = new_app()
    proxy = app.key("proxy", "hr", delegate=True)
    ana, bob, unnamed = (
        app.client(proxy, **{"X-Openbook-Groups": f"hr,{user}"}) for user in ("user:a@x", "user:b@x", "")
    )
    ask(ana)
    assert (listed(ana), listed(bob), ask(unnamed).status_code) == (["c"], [], 403)


def test_questions_are_kept_as_long_as_the_setting_says(new_app, location):
    first = new_app(location)
    key = first.key("ana", admin=True)
    ask(first.client(key), "Is there a Zq9000 scheme?")
    assert (listed(first.client(key)), first.client(key).get("/v1/admin/gaps").json()["total"]) == (["c"], 1)
    client = new_app(location, keep_questions_days=0).client(key)
    assert (
        ask(client, "Is there a Zq9000 plan?").json()["turn"],
        client.get("/v1/me").json()["keep_questions_days"],
    ) == (None, 0)
    assert (listed(client), client.get("/v1/admin/gaps").json()["total"]) == ([], 0)
    assert client.get("/v1/admin/usage").json()["total"]["not_found"] == 2
    first.kb.check(compact=True)
    assert b"Zq9000" not in stored_bytes(location)


def test_a_copy_has_the_conversations(app, new_app, tmp_path):
    app.kb.add([BONUS])
    key = app.key("ana", "hr")
    ask(app.client(key))
    app.kb.copy(tmp_path / "copy")
    assert answers(new_app(tmp_path / "copy").client(key)) == answers(app.client(key))
