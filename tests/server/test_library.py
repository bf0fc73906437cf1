"""Uploads, their names and audiences, and the tree."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from openbook import Document
from tests.support.pdfs import pdf_of


def upload(client, text, name="rates.txt", allow=None, **fields):
    fields |= {} if allow is None else {"allow": json.dumps(allow)}
    return client.post("/v1/files", files={"file": (name, text)}, data=fields)


def stored(app):
    return {doc_id: (app.kb.get(doc_id).text.strip(), app.kb.get(doc_id).allow) for doc_id in app.kb.ids()}


def library(client, **parameters):
    return client.get("/v1/library", params=parameters).json()


def test_a_colleagues_file_is_replaced_or_kept_only_on_request(app):
    ana, bob = app.user("ana", "hr", write=True), app.user("bob", "hr", write=True)
    upload(ana, "Old.", allow=[])
    asked = upload(bob, "New.", "Rates.TXT", ["hr"], if_exists="ask")
    assert (asked.status_code, [(row["uploader"], row["allow"]) for row in asked.json()["existing"]]) == (
        409,
        [("ana", [])],
    )
    upload(bob, "Other.", allow=["hr"], if_exists="keep_both")
    upload(bob, "New.", allow=["hr"], if_exists="replace")
    assert stored(app) == {"uploads/hr/rates (2).txt": ("Other.", ["hr"]), "uploads/rates.txt": ("New.", ["hr"])}
    # That id is now out of this writer's view, and must be neither named nor replaced.
    assert upload(app.user("sue", write=True), "Mine.", allow=[], if_exists="ask").json()["added"] == [
        "uploads/rates (2).txt"
    ]


@pytest.mark.parametrize("fields", [{}, {"if_exists": "ask"}], ids=["by default", "as the page does"])
def test_uploading_again_for_a_group_leaves_no_public_copy(new_app, fields):
    app = new_app()
    ana = app.user("ana", "hr", write=True)
    upload(ana, "Salaries.", allow=[], **fields)
    upload(ana, "Salaries.", allow=["hr"], **fields)
    assert list(stored(app).values()) == [("Salaries.", ["hr"])]


def test_by_default_each_audience_keeps_its_own_file_and_replace_takes_them_all(new_app):
    app = new_app()
    ana = app.user("ana", "hr", "sales", write=True)
    for text, allow in (("For all.", []), ("For teams.", ["hr"]), ("For teams.", ["sales"])):
        upload(ana, text, allow=allow)
    assert list(stored(app)) == ["uploads/hr/rates.txt", "uploads/rates.txt", "uploads/sales/rates.txt"]
    upload(ana, "One.", allow=["hr"], if_exists="replace")
    assert list(stored(app).values()) == [("One.", ["hr"])]


def test_two_uploads_of_one_name_at_once_are_both_kept(new_app):
    app = new_app()
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda text: upload(app.client(), text, if_exists="keep_both"), ["One.", "Two."]))
    assert sorted(text for text, _ in stored(app).values()) == ["One.", "Two."]


def test_a_new_version_keeps_the_id_the_folder_and_the_audience(app):
    ana, sue = app.user("ana", "hr", "staff", write=True), app.user("sue", write=True)
    [doc_id] = upload(ana, "Old.", allow=["hr"], folder="../pay\\2026/").json()["added"]
    assert upload(sue, "Theirs.", replaces=doc_id).status_code == 404
    assert upload(ana, "New.", "rates-v2.md", replaces=doc_id).json()["updated"] == ["uploads/hr/pay/2026/rates.txt"]
    assert (stored(app), app.kb.original(doc_id).name) == ({doc_id: ("New.", ["hr"])}, "rates-v2.md")
    assert [row["name"] for row in library(ana, folder="uploads/pay/2026")["documents"]] == ["rates-v2.md"]


def test_an_audience_is_changed_by_a_writer_who_sees_the_document(app, write):
    app.kb.sync(write({"a.md": "Synced."}))
    ana, sue = app.user("ana", "hr", write=True), app.user("sue", write=True)
    upload(ana, "Zq9000.", allow=[])
    assert ana.patch("/v1/documents/uploads/rates.txt", json={"allow": ["hr"]}).status_code == 200
    assert sue.patch("/v1/documents/uploads/rates.txt", json={"allow": []}).status_code == 404
    assert [len(each.post("/v1/search", json={"query": "Zq9000"}).json()["passages"]) for each in (ana, sue)] == [1, 0]
    assert "at its source" in ana.patch("/v1/documents/docs/a.md", json={"allow": ["hr"]}).text


def test_repeated_and_hidden_files_are_reported(new_app):
    app = new_app()
    files = [
        ("file", file) for file in (("a.txt", "First."), ("a.txt", "Second."), (".env", "KEY=1"), ("x/.npmrc", "t=1"))
    ]
    report = app.client().post("/v1/files", files=files).json()
    assert [(failed["path"], "hidden" in failed["reason"]) for failed in report["failed"]] == [
        ("a.txt", False),
        (".env", True),
        (".npmrc", True),
    ]
    assert upload(app.client(), "url = x", "config.txt", folder="repo/.git").status_code == 422
    assert stored(app) == {"uploads/a.txt": ("First.", [])}


def test_a_locked_file_opens_with_its_password_which_is_not_kept(new_app, tmp_path):
    client, locked = new_app().client(), pdf_of("Hello.", password="Zq9000")
    statuses = [upload(client, locked, "a.pdf", password=password).status_code for password in ("", "wrong", "Zq9000")]
    assert statuses == [422, 422, 200]
    assert not any(b"Zq9000" in file.read_bytes() for file in (tmp_path / "kb").rglob("*") if file.is_file())


def test_the_tree_is_by_source_and_folder_and_each_folder_can_be_asked_within(app, write):
    app.kb.sync(
        write({"top.md": "Fee.", "pay/a.md": "Fee one.", "pay/old/b.md": "Fee two.", "payroll/c.md": "Fee three."})
    )
    app.kb.add([Document("loose", "Fee four."), Document("https://example.com/a", "Fee five.")])
    app.kb.add([Document("board/plan", "Fee six.", allow=["board"])])
    ana = app.user("ana", "hr", write=True)
    for name, allow in (("x.txt", []), ("y.txt", ["hr"])):
        upload(ana, f"Fee {name}.", name, allow, folder="2026")
    upload(ana, "Fee z.", "z.txt", ["hr"])

    def walked(folder=""):
        listed = library(ana, folder=folder)
        ids = [row["id"] for row in listed["documents"]]
        for inner in listed["folders"]:
            inside = walked(inner["path"])
            assert (app.kb.view(["hr"]).ids(where=inner["where"]), inner["documents"]) == (sorted(inside), len(inside))
            ids += inside
        return ids

    assert sorted(walked()) == app.kb.view(["hr"]).ids()
    assert [folder["name"] for folder in library(ana)["folders"]] == ["docs", "https:", "uploads"]
    assert [folder["name"] for folder in library(ana, folder="uploads")["folders"]] == ["2026"]


def test_the_filter_ignores_case_accents_and_word_order(app):
    app.kb.add(
        [Document("a", "A.", "Congés payés ÉTÉ"), Document("b/Łódź Straße", "B."), Document("c", "C.", "100% conges")]
    )
    cases = {
        "ete CONGES": ["a"],
        "congés": ["a", "c"],
        "strasse lodz": ["b/Łódź Straße"],
        "%": ["c"],
        "conges lodz": [],
    }
    for contains, ids in cases.items():
        for route in ("/v1/library", "/v1/documents"):
            assert [
                row["id"] for row in app.client().get(route, params={"contains": contains}).json()["documents"]
            ] == ids


def test_the_library_sorts_and_pages(new_app):
    app = new_app()
    for name, uploader in (("b.txt", "zoe"), ("C.txt", "amy"), ("á.txt", "max")):
        upload(client := app.user(uploader, write=True), "Text.", name)
    with app.kb.store.write() as tx:
        tx.rows("UPDATE documents SET stored = '2026-01-0' || key")
    orders = {"name": "ábC", "uploader": "Cáb", "newest": "áCb", "oldest": "bCá"}
    for order, letters in orders.items():
        assert "".join(row["name"][0] for row in library(client, folder="uploads", order=order)["documents"]) == letters
    page = library(client, folder="uploads", offset=1, limit=1)
    assert (page["documents"][0]["name"], page["total"], page["next_offset"]) == ("b.txt", 3, 2)


def test_the_overview_suggests_only_from_what_is_in_view(new_app):
    app = new_app()
    faq = "# Help\n\n## How do I get a badge?\n\nAsk at the desk."
    leave = "# Leave\n\n## Contents\n\n- Sick\n\n## Sick days\n\nCall in by nine. Send a note."
    app.kb.add([Document("a", leave), Document("b", faq), Document("c", "# Who is leaving?\n\nBob.", allow=["hr"])])
    overview = app.user("sam").get("/v1/overview").json()
    assert (overview["documents"], overview["suggestions"]) == (2, ["How do I get a badge?", "Leave: Sick days"])
