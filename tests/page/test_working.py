"""Signing in, conversations, the library and the admin's view, behind a real provider and on both databases."""

import json
import re

from playwright.sync_api import expect

from openbook import Document
from tests.support.browser import PHONE, ask, assert_accessible, button, log_in, send
from tests.support.pdfs import pdf_of

PAYDAY = Document("pay/payday", "Payday is the 26th.", "Payday")
BONUS = Document("hr/bonus", "The retention bonus is Zq9000 pounds.", "Bonus", allow=["hr"])


def choose(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files([{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()])


def choose_audience(page, *groups, confirm="Upload"):
    page.get_by_role("radio", name="Only some people" if groups else "Everyone").check()
    for group in groups:
        page.get_by_role("checkbox", name=group, exact=True).check()
    button(page, confirm).dblclick()


def upload(page, files, *groups):
    choose(page, "Upload files", files)
    choose_audience(page, *groups)
    return page.locator(".batch")


def texts(office):
    return sorted((document.text.strip(), document.allow) for document in map(office.kb.get, office.kb.ids()))


def test_sign_in_from_a_shared_link_stay_in_through_a_503_and_sign_out(office, page_of, new_page):
    office.kb.add([PAYDAY, BONUS])
    ana = page_of("ana")
    assert "openbook" not in ana.evaluate("document.cookie")
    ask(ana, "What is the retention bonus?").locator("a.citation").click()
    button(ana, "Copy link").click()
    expect(button(ana, "Copied")).to_be_visible()
    link = ana.evaluate("navigator.clipboard.readText()")
    assert "/c/" not in link
    expect(page_of("sam", link).locator(".viewer")).to_contain_text("not available")
    page = new_page()
    page.goto(link)
    assert_accessible(page)
    expect(log_in(page, "ana").locator("mark")).to_have_text(BONUS.text)
    page.route("**/v1/me", lambda route: route.fulfill(status=503), times=1)
    page.reload()
    button(page, "Retry").click()
    button(page, "Close source").click()
    button(page, "Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    expect(page_of("max").get_by_role("alert")).to_contain_text("too many groups")


def test_conversations_have_an_address_and_are_listed_searched_hidden_and_deleted(office, page_of):
    office.kb.add([PAYDAY, BONUS])
    page = page_of("ana")
    expect(page.locator(".composer")).to_contain_text("kept for 180 days")
    ask(page, "When is payday?")
    page.get_by_text("New conversation").click()
    ask(page, "What is the retention bonus?")
    page.reload()
    expect(page.locator(".answer")).to_contain_text("Zq9000")
    page.go_back()
    page.go_back()
    expect(page.locator(".answer")).to_contain_text("26th")
    listed = page.locator(".history a")
    expect(listed).to_have_text(["What is the retention bonus?", "When is payday?"])
    page.get_by_label("Search conversations").fill("zq9000")
    expect(listed).to_have_text(["What is the retention bonus?"])
    office.kb.remove([BONUS.id])
    listed.click()
    expect(page.locator("article")).to_contain_text("This answer is hidden")
    page.get_by_label("Search conversations").fill("")
    expect(listed).to_have_count(2)
    page.get_by_label("Delete conversation: What is").press("Enter")
    assert_accessible(page)
    button(page, "Delete").click()
    expect(listed).to_have_text(["When is payday?"])


def test_a_stopped_or_failed_question_stays_and_an_answer_never_takes_the_focus(office, page_of):
    office.kb.add([PAYDAY])
    page, held = page_of("ida"), []
    first = ask(page, "When is payday?")
    page.route("**/v1/ask", lambda route: held.append(route), times=1)
    stopped = send(page, "On what day is payday?")
    page.get_by_label("Question").fill("A question that is only typed")
    button(page, "Stop").dblclick()
    expect(page.locator(".question")).to_have_text(["When is payday?", "On what day is payday?"])
    page.route("**/v1/ask", lambda route: route.abort(), times=1)
    button(stopped, "Retry").click()
    expect(stopped.get_by_role("alert")).to_contain_text("cannot be reached")
    page.route("**/v1/ask", lambda route: held.append(route), times=1)
    button(stopped, "Retry").click()
    first.get_by_text("This answer is wrong").click()
    page.keyboard.type("the ")
    held[-1].continue_()
    expect(stopped.locator(".answer")).to_contain_text("26th")
    page.keyboard.type("25th")
    button(first, "Save").dblclick()
    expect(first).to_contain_text("Saved")
    [complaint] = page.request.get(f"{office.url}/v1/admin/feedback").json()["feedback"]
    assert (complaint["answer"], "26th" in complaint["given"]["text"]) == ("the 25th", True)
    page.set_viewport_size({"width": 390, "height": 420})
    stopped.get_by_text("This answer is wrong").click()
    expect(button(stopped, "Save")).to_be_in_viewport(ratio=1)


def test_asking_within_a_folder_or_a_document(office, page_of):
    office.kb.add(
        [Document(f"{city}/parking", f"Parking costs {fee}.") for city, fee in (("leeds", "two"), ("york", "six"))]
    )
    page = page_of("sam")
    button(page, "Ask within: All documents").click()
    page.get_by_role("checkbox", name="york").check()
    assert_accessible(page)
    button(page, "Use 1 source").click()
    expect(ask(page, "What does parking cost?").locator(".answer")).to_have_text("Parking costs six. 1")
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("button", name=re.compile("Upload|Delete p"))).to_have_count(0)
    expect(button(page, "Ask within parking")).to_have_count(2)  # the folders load in any order
    button(page, "Ask within parking").first.click()
    expect(ask(page, "What does parking cost?").locator(".answer")).to_have_text("Parking costs two. 1")


def test_an_uploads_audience_name_and_versions(office, page_of):
    ana = page_of("ana")
    expect(ana.get_by_role("heading", name="There are no documents yet")).to_be_visible()
    ana.get_by_role("link", name="Add documents").click()
    choose(ana, "Upload files", {"rates.txt": b"One."})
    expect(button(ana, "Upload")).to_be_disabled()
    assert_accessible(ana)
    choose_audience(ana)
    expect(ana.locator(".batch li")).to_have_text("rates.txtEveryoneadded")
    expect(upload(ana, {"rates.txt": b"One."}, "hr").locator("li")).to_have_text("rates.txthrupdated")
    assert texts(office) == [("One.", ["hr"])]
    button(ana, "Change who can see rates.txt").click()
    choose_audience(ana, "staff", confirm="Save")
    expect(ana.locator(".row-facts")).to_contain_text("hr, staffana@example.com")
    ida = page_of("ida", "#/library")
    expect(upload(ida, {"rates.txt": b"Two."}, "it")).to_contain_text(re.compile("from ana@.*Replace, or keep both?"))
    button(ida, "Keep both").click()
    choose(ida, "New version of rates (2).txt", {"rates-3.txt": b"Three."})
    expect(ida.locator(".batch h2")).to_have_text(re.compile("1 updated"))
    assert texts(office) == [("One.", ["hr", "staff"]), ("Three.", ["it"])]
    button(upload(ida, {"rates.txt": b"Four."}, "staff"), "Replace").click()
    expect(ida.locator(".batch li")).to_have_text("rates.txtstaffupdated")
    assert texts(office) == [("Four.", ["staff"]), ("Three.", ["it"])]


def test_a_dropped_folder_with_a_locked_a_hidden_and_a_damaged_file(office, page_of, write):
    damaged = "A long name for a damaged report.pdf"
    files = {"2026/a.txt": "A.", ".env": "KEY=1", "locked.pdf": pdf_of("Inside.", password="open"), damaged: "%PDF-1.4"}
    page = page_of("ana", "#/library")
    page.set_viewport_size(PHONE)
    expect(page.locator(".empty")).to_be_visible()
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(write(files, "pay"))], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 400, "data": data})
    choose_audience(page, "hr")
    expect(page.locator(".batch h2")).to_have_text("1 added, 2 not added, 1 waiting for you")
    expect(page.locator(".batch .failed")).to_contain_text([re.compile("hidden file|is damaged")] * 2)
    assert page.get_by_text(damaged).bounding_box()["width"] > 200
    assert_accessible(page)
    for password, outcome in (("wrong", "did not open it"), ("open", "2 added, 2 not added")):
        page.get_by_label("Password for locked.pdf").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator(".batch")).to_contain_text(outcome)
    assert office.kb.ids() == ["uploads/hr/pay/2026/a.txt", "uploads/hr/pay/locked.pdf"]
    page.get_by_label("Filter by name").fill("locked")
    page.get_by_role("link", name="locked.pdf").click()
    expect(page.locator(".viewer")).to_contain_text(re.compile("cannot be shown.*Inside"))


def test_a_batch_warns_before_the_page_is_left_and_can_be_cancelled(office, page_of):
    page, held = page_of("ana", "#/library"), []
    page.route("**/v1/files", lambda route: held.append(route), times=1)
    batch = upload(page, {f"{number}.txt": b"Text." for number in range(235)})
    expect(batch).to_contain_text("Uploading 1 of 235 files")
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    button(batch, "Cancel").click()
    held[0].continue_()
    expect(batch.locator("h2")).to_have_text("1 added, 234 cancelled")
    assert office.kb.ids() == ["uploads/0.txt"]


def test_deleting_keeps_the_lists_place_and_empties_the_viewer(office, page_of):
    office.kb.add(
        [Document(f"notes/{number:03}", f"Text {number}.", "Congés" * (number == 7)) for number in range(130)]
    )
    page = page_of("ana", "#/library")
    page.set_viewport_size({"width": 1600, "height": 800})
    button(page, "Show more").click()
    page.get_by_role("link", name="120").click()
    expect(page.locator(".viewer")).to_contain_text("Text 120.")
    button(page, "Delete 120").click()
    button(page, "Delete").click()
    expect(page.locator(".row.document")).to_have_count(129)
    expect(page.get_by_role("link", name="121")).to_be_in_viewport()
    expect(page.locator(".viewer")).not_to_contain_text("Text 120.")
    page.get_by_label("Filter by name").fill("CONGES notes")
    expect(page.locator(".row.document .name")).to_have_text(["007Congés · notes"])
    office.kb.add([Document("notes/999", "By somebody.")])
    page.get_by_label("Filter by name").fill("9")
    page.get_by_label("Sort by").select_option("Newest first")
    expect(page.locator(".row.document .name").first).to_contain_text("999")


def test_the_admins_view(office, page_of, write):
    office.kb.sync(write({"pay.md": PAYDAY.text, "bad.pdf": "%PDF-1.4"}))
    sam = page_of("sam", "#/admin/gaps")
    expect(sam.get_by_role("link", name="Admin")).to_have_count(0)
    for question in ("Is there staff parking?", "Where is parking for staff?"):
        ask(sam, question)
    ask(sam, "When is payday?").get_by_text("This answer is wrong").click()
    sam.get_by_label("The right answer").fill("the 25th")
    sam.keyboard.press("Enter")
    expect(sam.get_by_text("Saved")).to_be_visible()

    page = page_of("ida", "#/admin")
    expect(page.locator(".cards")).to_contain_text("docs/bad.pdf is damaged")
    assert_accessible(page)
    write({"new.md": "New."})
    button(page, "Sync now").click()
    expect(page.locator(".cards")).to_contain_text("2 documents")
    for tab, text in {
        "Gaps": "2timesIs there staff parking?",
        "Usage": "Questions3Answered33%",
        "Audit log": "ida@example.com synced docs",
        "Complaints": re.compile("Payday is the 26th.*the 25th"),
    }.items():
        page.get_by_role("link", name=tab).click()
        expect(page.locator(".admin")).to_contain_text(text)
        assert_accessible(page)
    button(page, "Accept into test set").click()
    expect(page.get_by_text("None here")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Export test set").click()
    assert json.loads(download.value.path().read_text())["answer"] == "the 25th"


def test_the_page_says_how_far_indexing_has_come_until_it_is_done(office, page_of):
    def while_indexing(route):
        route.fulfill(json=route.fetch().json() | {"indexing": {"task": "Embedding", "percent": 40}})

    page = page_of("ana")
    page.route("**/v1/me", while_indexing)
    page.reload()
    expect(page.get_by_text("Getting the documents ready (40%). You can ask now")).to_be_visible()
    assert_accessible(page)
    page.unroute("**/v1/me")
    expect(page.get_by_text("You can ask now")).to_be_hidden(timeout=60_000)
