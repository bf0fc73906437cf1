"""How answers and sources are shown."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from openbook import Document, KnowledgeBase
from openbook.answering.extractive.answerer import _NEEDS_AN_LLM
from openbook.text.markers import CUT_SHORT
from openbook.types import Answer, Citation
from tests.support.answers import COMPUTED, TICKETS, cite, unsure
from tests.support.browser import PHONE, ask, assert_accessible, button, enter_key, send, shown
from tests.support.serving import NO_MODELS, serving

HOSTILE = "<img src=/seen><script>document.title='run'</script> ![x](/seen)"
NAMES_A_SETTING = re.compile(r"`|--[a-z]|\b[a-z]+_[a-z]+\b|LLM")


@pytest.fixture(scope="module")
def help_site(tmp_path_factory):
    """Another site, which serves the files of `help_site.folder`."""
    folder = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        site.folder = folder
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def served(tmp_path_factory, help_site):
    origins = "--widget-origins", f"http://localhost:{help_site.server_port}"
    with (
        serving(tmp_path_factory.mktemp("served"), *NO_MODELS, *origins) as server,
        KnowledgeBase(server.location) as server.kb,
    ):
        yield server


@pytest.fixture
def page(page, served):
    served.kb.remove(served.kb.ids())
    page.goto(served.url)
    return page


def clipboard(page):
    expect(button(page, "Copied").first).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_with_real_models_ask_follow_up_and_open_the_page_of_a_pdf(page, company, handbook):
    enter_key(page, company, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    assert_accessible(page)
    enter_key(page, company, company.staff)
    expect(page.locator(".welcome")).to_contain_text(f"{len(handbook.ids())} documents in handbook")
    assert_accessible(page)
    page.locator(".suggestions button").first.click()
    expect(page.locator("article a.citation").first).to_be_visible()
    page.get_by_text("New conversation").click()
    ask(page, "How long is probation?").locator("a.citation").first.press("Enter")
    expect(page.locator(".viewer mark").first).to_contain_text("six months")
    page.keyboard.press("Escape")
    expect(page.locator("a.citation").first).to_be_focused()
    turn = ask(page, "Can it be extended?")
    expect(turn.locator(".answer")).to_contain_text("extended once")
    turn.get_by_text("How this was found").click()
    expect(turn.locator(".found li").first).to_contain_text(re.compile("Quoted.*extended once"))
    assert_accessible(page)
    page.get_by_text("New conversation").click()
    turn = ask(page, "How much is the on-call allowance?")
    page.set_viewport_size(PHONE)
    turn.locator("a.citation").first.click()
    expect(page.get_by_alt_text("Page 2, with the quote highlighted")).to_be_in_viewport()
    assert_accessible(page)
    button(page, "Previous page").click()
    expect(page.get_by_alt_text("Page 1", exact=True)).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_bytes() == handbook.original("handbook/money/pay-and-reviews.pdf").data
    page.go_back()
    expect(page.locator(".viewer")).to_have_count(0)
    expect(turn).to_be_visible()


MARKDOWN = {
    "Book early. **Leave is 25 days.**": "<p>Book early. <strong>Leave is 25 days.</strong></p>",
    "年假。**每年25天。**请申请。": "<p>年假。<strong>每年25天。</strong>请申请。</p>",
    "3. Three\n7. Seven": '<ol><li value="3">Three</li><li value="7">Seven</li></ol>',
    "1. One\n1. Two": '<ol><li value="1">One</li><li>Two</li></ol>',
    "Write `**bold**`.": "<p>Write <code>**bold**</code>.</p>",
    "[The form](forms/a.md), [this](javascript:alert(1))": "<p><span>The form</span>, <span>this</span></p>",
    "| 1 | a<br>b |": "<div><table><tbody><tr><td>1</td><td>a<br>b</td></tr></tbody></table></div>",
    **{
        text: f"<p>{text}</p>"
        for text in (
            "2**8 is less than 2**9, and 2*3*4 is 24.",
            "Call f(**args) or g(**other), on src/**/a and lib/**/b.",
            "Define __init__ in README.md.",
            "[Note]: this is no reference.",
        )
    },
}


def test_markdown_is_rendered_without_changing_what_it_says(page):
    for markdown, html in MARKDOWN.items():
        rendered = shown(page, Answer(markdown)).locator(".markdown").inner_html()
        assert re.sub(r' (?:class|dir|tabindex)="\w*"', "", rendered) == html


def test_tables_code_links_and_right_to_left_text(page):
    code = "make leave DAYS=rows[1]\necho '**done**'"
    table = "| City | Limit |\n| --- | --: |\n| **Rome** | 150 | [1]"
    text = f"{table}\n\n```sh\n{code}\n```\n\nSee https://example.com/a.\n\nשלום עולם."
    turn = shown(page, Answer(text, citations=[cite("x", "x")]))
    expect(turn.locator("th, td strong")).to_have_text(["City", "Limit", "Rome"])
    expect(turn.locator(".answer a.citation")).to_have_count(1)
    expect(turn.get_by_role("link", name="example.com")).to_have_attribute("href", "https://example.com/a")
    expect(turn.get_by_text("שלום")).to_have_css("direction", "rtl")
    button(turn, "Copy code").click()
    assert clipboard(page) == code
    assert_accessible(page)


def test_markup_stays_text_wherever_it_comes_from(page, served):
    served.kb.add(
        [Document("<b>pets", f"😀😀 Hello there.\n\nFerrets like {HOSTILE} a lot.", HOSTILE, {"url": "javascript:1"})]
    )
    turn = ask(page, f"What do ferrets like? {HOSTILE}")
    expect(turn.locator(".question")).to_contain_text(HOSTILE)
    expect(turn.locator(".answer")).to_contain_text(HOSTILE)
    turn.locator("a.citation").click()
    expect(page.locator(".viewer mark").last).to_contain_text("a lot.")
    assert "".join(page.locator(".viewer mark").all_text_contents()) == f"Ferrets like {HOSTILE} a lot."
    for screen, text in (("library", "<b>pets"), ("admin/audit", "<b>pets")):
        page.goto(f"{served.url}/#/{screen}")
        expect(page.locator("main")).to_contain_text(text)
    assert (page.title(), "seen" in str(page.requests)) == ("Openbook", False)
    expect(page.locator("img, [href^=javascript]")).to_have_count(0)


def test_citations_count_from_1_and_a_source_is_listed_once(page, served):
    served.kb.add([Document("a", "First. Second.", "Alpha"), Document("b", "Third.", "Beta")])
    citations = [
        Citation(2, "b", 0, 6, "Third.", title="Beta"),
        Citation(4, "a", 0, 6, "First.", title="Alpha"),
        Citation(5, "a", 7, 14, "Second.", title="Alpha"),
    ]
    turn = shown(page, Answer("One [4][5]. Two [2]. Call `rows[2]` or see [9].", citations=citations))
    expect(turn.locator(".answer")).to_have_text("One 1. Two 2. Call rows[2] or see [9].")
    expect(turn.locator(".sources b")).to_have_text(["Alpha", "Beta"])
    button(turn, "Copy answer").click()
    text, sources = clipboard(page).split("\n\nSources:\n")
    assert (text, sources.splitlines()[::2]) == (
        "One [1]. Two [2]. Call `rows[2]` or see [9].",
        ["[1] Alpha · a", "[2] Beta · b"],
    )
    page.goto(sources.splitlines()[1])
    expect(page.locator(".viewer mark")).to_have_text(["First.", "Second."])


def test_a_computed_answer_marks_its_rows_until_the_document_changes(page, served):
    served.kb.add([Document("doc", TICKETS)])
    marker = shown(page, COMPUTED).locator("a.citation")
    marker.click()
    expect(page.locator(".viewer tr:has(mark)")).to_have_text(["1open", "3open", "4open"])
    served.kb.add([Document("doc", TICKETS.replace("open", "shut"))])
    page.keyboard.press("Escape")
    marker.click()
    expect(page.locator(".viewer")).to_contain_text("has changed since")
    expect(page.locator("mark")).to_have_count(0)


def test_a_long_document_opens_at_its_quote(page, served):
    text = "| Id | Note |\n| --- | --- |\n" + "".join(f"| {number} | row {number} |\n" for number in range(5000))
    served.kb.add([Document("doc", text)])
    shown(page, Answer("Row. [1]", citations=[cite(text, "| 4000 | row 4000 |")])).locator("a.citation").click()
    expect(page.locator(".viewer tr:has(mark)")).to_have_text("4000row 4000")
    expect(page.locator("mark").first).to_be_in_viewport()
    drawn = page.locator(".viewer tr").count()
    button(page, "Show earlier text").click()
    assert drawn < page.locator(".viewer tr").count() < 1000


def test_an_unsure_answer_shows_its_closest_text_and_what_to_try(page, served):
    quote = "Leave is agreed [1] with your manager. " * 30 + "It is never sold."
    served.kb.add([Document("doc", text := f"Before.\n\n{quote}\n\nAfter.")])
    turn = shown(page, unsure(text, quote))
    expect(turn.locator(".closest .markdown")).to_have_text(quote)
    expect(turn).to_contain_text("What to try")
    assert_accessible(page)
    turn.get_by_role("link", name="Rules").click()
    expect(page.locator(".viewer mark")).to_have_text(quote)


def test_nothing_shown_to_an_employee_names_a_setting(page, served):
    served.kb.add([Document("doc", "Payday is the 26th.")])
    shown(page, Answer(f"Payday is {CUT_SHORT}"))
    shown(page, Answer(_NEEDS_AN_LLM, refused=True, outcome="not_found", reason=_NEEDS_AN_LLM))
    ask(page, "Is there a canteen?").get_by_text("How this was found").click()
    for status in (403, 413, 429, 500, 502):
        body = {"error": {"message": "Raise `max_queue`, or pass --write.", "code": status}}
        page.route(
            "**/v1/ask", partial(lambda reply, route: route.fulfill(**reply), {"status": status, "json": body}), times=1
        )
        expect(send(page, "Why?").get_by_role("alert")).to_be_visible()
    assert NAMES_A_SETTING.findall(page.locator("main").inner_text()) == []


def test_conflicts_and_unsupported_claims_are_plain_to_see(new_page, tmp_path, server):
    server.reply = "Staff get 25 days of leave [1]. Everyone also gets a free car."
    with serving(tmp_path, *NO_MODELS, "--llm", "openai:x", "--keep-questions-days", "0") as served:
        for year, days in ((2024, 20), (2026, 25)):
            document = {
                "text": f"Staff get {days} days of leave.",
                "title": "Leave",
                "metadata": {"date": f"{year}-01-01"},
            }
            served.client().put(f"/v1/documents/{year}", json=document)
        (page := new_page()).goto(served.url)
        expect(page.locator(".composer")).to_contain_text("Your questions are not kept.")
        conflict, unsupported = ask(page, "How many days of leave do staff get?").locator(".notice").all()
        expect(conflict).to_contain_text("2024")
        expect(unsupported).to_contain_text("free car")
        assert_accessible(page)


def test_one_script_line_puts_the_assistant_on_a_listed_site(page, served, help_site):
    public = Document("refunds", "A refund takes five days.", "Refunds", {"url": "https://example.com/refunds"})
    served.kb.add([public, Document("inner", "A refund takes Zq days.", allow=["staff"])])
    (help_site.folder / "index.html").write_text(f'<!doctype html><script src="{served.url}/widget.js" async></script>')
    page.goto(f"http://localhost:{help_site.server_port}")
    button(page, "Ask a question").click()
    turn = send(page.frame_locator("iframe"), "How long does a refund take?")
    expect(turn.locator(".answer")).to_have_text("A refund takes five days. 1")
    expect(turn.locator("a.source")).to_have_attribute("href", "https://example.com/refunds")
    page.keyboard.press("Escape")
    expect(page.locator("iframe")).to_be_hidden()
    page.goto(f"http://127.0.0.1:{help_site.server_port}")
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        button(page, "Ask a question").click()
    page.goto(f"{served.url}/widget")
    expect(send(page, "How long does a refund take?").locator(".answer")).to_be_visible()
    assert_accessible(page)


def test_the_api_page_needs_no_other_host(page, served):
    page.goto(f"{served.url}/docs")
    expect(page.get_by_text("/v1/search").first).to_be_visible()
