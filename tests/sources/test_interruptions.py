"""What a real knowledge base keeps when a crawl is killed or never ends."""

import subprocess
import sys
import threading

import pytest

from openbook import KnowledgeBase
from tests.support.end_to_end import knowledge_base
from tests.support.serving import NO_MODELS
from tests.support.web_site import WebSite, page


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with WebSite() as running:
        yield running


def test_after_kill_9_a_crawl_goes_on_from_its_cursor(site, tmp_path):
    paths = [f"/docs/{number}" for number in range(210)]  # a crawl has a checkpoint after 200
    site.pages = {"/docs/": page("Contents", *paths)} | {path: page(f"Page {path}") for path in paths}
    is_nearly_done = threading.Event()

    def hang_at_the_last_page(request):
        if request.path == paths[-1]:
            is_nearly_done.set()
            site.closing.wait()

    site.intercept = hang_at_the_last_page
    command = [sys.executable, "-m", "openbook", "index", f"{site.url}/docs/", "--kb", tmp_path / "kb", *NO_MODELS]
    with subprocess.Popen([*command, "--crawl-rate", "100000", "--workers", "1"]) as process:
        try:
            assert is_nearly_done.wait(120)
        finally:
            process.kill()

    site.intercept, site.requests = lambda _: None, []
    with KnowledgeBase(tmp_path / "kb", crawl_rate=100_000, workers=1) as kb:
        kb.sync()
        assert (len(kb.ids()), kb.check()) == (211, [])
    assert site.asked(200) == paths[199:]


def test_an_endless_calendar_is_reported_and_does_not_grow(site, tmp_path):
    def calendar(request):
        _, _, day = request.path.partition("/docs/day/")
        return page(f"Day {day}", f"/docs/day/{int(day) + 1}") if day else None

    site.pages, site.intercept = {"/docs/": page("Contents", "day/1", "leave"), "/docs/leave": page("Leave")}, calendar
    with knowledge_base(tmp_path / "kb", max_crawl_pages=10) as kb:
        first, second = kb.sync(f"{site.url}/docs/"), kb.sync()
        assert "docs/leave" in first.added and len(first.added) == 10
        assert (second.added, second.removed) == ([], [])
        assert ["max_crawl_pages" in failure.reason for failure in second.failed] == [True]
