import json

import pytest

from openbook import Document
from openbook.config.settings import Settings
from tests.support.serving import until


def ask(client, question, **fields):
    return client.post("/v1/ask", json={"question": question, **fields}).json()


def audit(client):
    events = client.get("/v1/admin/audit").json()["events"]
    return [(event["actor"], event["action"], event["subject"]) for event in reversed(events)]


def test_sources_show_their_failures_in_view_and_sync_on_request(app, write, tmp_path):
    folder = write({"a.md": "One.", "bad.pdf": "%PDF-1.4", "hr/layoffs.pdf": "%PDF-1.4", "hr/b.md": "Two."})
    app.kb.sync(folder)
    app.kb.sync(folder / "hr", allow=["hr"])
    app.kb.sync(write({"merger.md": "Soon."}, "board") / "merger.md", allow=["board"])
    app.kb.sync([Document("fed", "By a program.")], name="feed")
    admin = app.user("ida", admin=True)

    def sources():
        return {source["name"]: source for source in admin.get("/v1/admin/sources").json()["sources"]}

    docs = sources()["docs"]
    assert (sources().keys(), docs["documents"], docs["unlisted"]) == ({"docs", "feed"}, 2, 1)
    assert [(failed["path"], "damaged" in failed["reason"]) for failed in docs["failed"]] == [("docs/bad.pdf", True)]
    write({"hr/c.md": "Three."})
    statuses = [admin.post(f"/v1/admin/sources/{name}/sync").status_code for name in ("docs", "feed", "merger.md")]
    assert statuses == [202, 409, 404]
    until(lambda: not sources()["docs"]["syncing"])
    assert (app.kb.get("docs/hr/c.md").allow, audit(admin)[-1]) == (["hr"], ("ida", "synced", "docs"))
    assert "merger" not in admin.get("/v1/admin/audit").text
    folder.rename(tmp_path / "unmounted")
    admin.post("/v1/admin/sources/docs/sync")
    until(lambda: not sources()["docs"]["syncing"])
    assert (bool(sources()["docs"]["error"]), sources()["docs"]["documents"]) == (True, 3)


@pytest.mark.parametrize(
    ("embedder", "groups"),
    [
        (
            Settings.embedder,
            [
                ["Where can I park my car?", "where can i park my car", "Is there staff parking?"],
                ["Can I bring my dog to the office?", "Are pets allowed at work?"],
                ["Who is the auditor?"],
            ],
        ),
        ("none", [["Is there staff parking?", "Where is parking for staff?"], ["Is there a staff canteen in Leeds?"]]),
    ],
    ids=["by meaning", "by words"],
)
def test_gaps_are_grouped_and_counted_with_no_asker(new_app, location, embedder, groups):
    app = new_app(location, embedder=embedder, mode="keyword")
    app.kb.add([Document("pay", "Payday is the 26th.")])
    asker, admin = app.user("Zq-asker"), app.user("ida", admin=True)
    for question in ["When is payday?", "Thanks!", *(question for group in reversed(groups) for question in group)]:
        ask(asker, question, conversation="c")
    reply = admin.get("/v1/admin/gaps")
    gaps = reply.json()["gaps"]
    assert [(gap["question"], gap["count"]) for gap in gaps] == [(group[0], len(group)) for group in groups]
    assert ("Zq-asker" in reply.text, len(gaps[0]["last_asked"])) == (False, len("2026-01-01"))
    admin.post("/v1/admin/gaps/dismiss", json={"ids": gaps[0]["ids"]})
    assert admin.get("/v1/admin/gaps").json()["gaps"] == gaps[1:]


def test_a_complaint_has_the_given_answer_and_goes_into_the_test_set(app, location, openbook, tmp_path):
    app.kb.add([Document("pay", "Payday is the 26th.\n\nIn December it is the 20th.")])
    sam, admin = app.user("sam", "staff"), app.user("ida", admin=True)
    turn = ask(sam, "When is payday?", conversation="c")["turn"]
    sam.post("/v1/feedback", json={"question": "When is payday, again?", "answer": "the 20th", "turn": turn})
    ask(sam, "What day is payday?")
    sam.post("/v1/feedback", json={"question": "What day is payday?", "answerable": False})
    unstored, stored = admin.get("/v1/admin/feedback").json()["feedback"]
    assert ["26th" in each["given"]["text"] for each in (stored, unstored)] == [True, True]
    assert (stored["sender"], stored["answer"], stored["state"]) == ("sam", "the 20th", "open")
    assert admin.get("/v1/admin/feedback/export").text == ""
    admin.patch(f"/v1/admin/feedback/{stored['id']}", json={"state": "accepted"})
    admin.patch(f"/v1/admin/feedback/{unstored['id']}", json={"state": "dismissed"})
    assert admin.get("/v1/admin/feedback", params={"state": "open"}).json()["total"] == 0
    (tmp_path / "set.jsonl").write_text(exported := admin.get("/v1/admin/feedback/export").text)
    run = openbook("eval", "set.jsonl", "--kb", location, "--reranker", "none", "--reader", "none")
    assert run.code == 0
    assert [(row["question"], row["groups"]) for row in map(json.loads, exported.splitlines())] == [
        ("When is payday, again?", ["staff"])
    ]


@pytest.mark.parametrize("question", ["What is the retention bonus?", "Who is Rumpelstiltskin?"])
def test_an_admin_reads_no_complaint_about_a_document_beyond_their_groups(new_app, question):
    app = new_app()
    app.kb.add([Document("bonus", "The retention bonus is Zq9000 pounds.", allow=["hr"])])
    hana, outsider, insider = app.user("hana", "hr"), app.user("a", admin=True), app.user("b", "hr", admin=True)
    ask(hana, question)
    history = [{"role": "assistant", "content": "An earlier Zq8000."}]
    hana.post("/v1/feedback", json={"question": question, "answer": "Zq9000 pounds", "history": history})
    [complaint] = outsider.get("/v1/admin/feedback").json()["feedback"]
    assert (complaint["restricted"], complaint["question"]) == (True, question)
    accepting = [
        each.patch(f"/v1/admin/feedback/{complaint['id']}", json={"state": "accepted"}) for each in (outsider, insider)
    ]
    assert [reply.status_code for reply in accepting] == [404, 200]
    for _ in ("while it is there", "once it is removed"):
        for path in ("/v1/admin/feedback", "/v1/admin/feedback/export"):
            assert ("Zq9000" in outsider.get(path).text, "Zq9000" in insider.get(path).text) == (False, True)
            assert "Zq8000" not in insider.get(path).text
        app.kb.remove(["bonus"])


def test_usage_has_each_days_questions_latency_and_cost(new_app, location, server):
    app = new_app(location, llm="openai:x", verifier="none", prices={"openai:x": [1000, 2000]})
    app.kb.add([Document("pay", "Payday is the 26th.")])
    admin, server.reply = app.user("ida", admin=True), "Payday is the 26th [1]."
    usages = [ask(admin, question)["usage"] for question in ("When is payday?", "When is payday?")]
    usage = admin.get("/v1/admin/usage", params={"days": 3}).json()
    total = usage["total"]
    assert (len(usage["days"]), sum(day["answered"] for day in usage["days"]), total["questions"]) == (3, 2, 2)
    assert total["cost"] == pytest.approx(sum(each["cost"] for each in usages)) and total["cost"] > 0
    assert 0 < total["median_ms"] <= total["p95_ms"]


def test_the_audit_log_has_writes_and_changes_of_access_and_names_nothing_out_of_view(app, write):
    writer, insider, outsider = (
        app.user("wes", "hr", write=True),
        app.user("a", "hr", admin=True),
        app.user("b", admin=True),
    )
    writer.put("/v1/documents/plan", json={"text": "One.", "allow": []})
    writer.put("/v1/documents/plan", json={"text": "One."})
    writer.put("/v1/documents/plan", json={"text": "Two."})
    assert audit(outsider)[-1] == ("wes", "replaced", "plan")
    writer.patch("/v1/documents/plan", json={"allow": ["hr"]})
    writer.delete("/v1/documents/plan")
    app.kb.sync(write({"a.md": "A."}), allow=["hr"])
    app.kb.add(Document(str(number), "Text.") for number in range(3))
    app.kb.remove(source="docs")
    app.kb.keys.revoke("wes")
    assert audit(insider) == [
        *((None, "created_key", name) for name in ("wes", "a", "b")),
        *(("wes", action, "plan") for action in ("added", "replaced", "changed_access", "removed")),
        (None, "changed_access", "docs"),
        (None, "synced", "docs"),
        (None, "changed_documents", ""),
        (None, "removed_source", "docs"),
        (None, "revoked_key", "wes"),
    ]
    assert [subject for *_, subject in audit(outsider)[3:8]] == [None] * 5
    assert insider.get("/v1/admin/audit", params={"limit": 5, "offset": 5}).json()["next_offset"] == 10
