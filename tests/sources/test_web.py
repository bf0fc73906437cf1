import gzip
import sys
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

import pytest

from openbook.connectors import Checkpoint, Item
from openbook.errors import InputError, ReadError, SourceError
from openbook.sources.web import WebConnector
from openbook.testing import ConnectorContract
from tests.support.changes import QUICK, Listing, all_of, connected, fetched, listed
from tests.support.end_to_end import EndToEnd
from tests.support.web_site import Reply, WebSite, page, redirect, sitemap

PASSWORD, BASIC = "correct-horse", "dGVzdGVyOmNvcnJlY3QtaG9yc2U="
LAST_YEAR = "Wed, 01 Jan 2025 00:00:00 GMT"


@pytest.fixture(autouse=True)
def netrc(tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    return tmp_path / "netrc"


@pytest.fixture
def site():
    with WebSite() as running:
        yield running


@pytest.fixture
def elsewhere():
    with WebSite() as running:
        yield running
        assert running.requests == [], "nothing outside the scope is to be asked"


def crawl(site, start="/docs/", after=None, **limits):
    site.requests.clear()
    return listed(WebConnector, site.url + start, after and after.cursor, **limits)


class SiteUnderTest:
    secrets = (PASSWORD, BASIC)

    def __init__(self, site, start):
        self.site, self.address, self.urls = site, site.url + start, {}
        site.intercept = self.sign_in

    def sign_in(self, request):
        return None if request.headers.get("Authorization") == f"Basic {BASIC}" else Reply(status=401)

    def connect(self, limits):
        return WebConnector(self.address, limits)

    def write(self, name, text):
        self.site.pages[f"/docs/{quote(name, safe='&')}"] = page(text)
        self.urls[name] = f"{self.site.url}/docs/{quote(name)}"
        self.site.pages["/docs/"] = page("Contents", *self.urls.values())
        self.site.pages["/docs/sitemap.xml"] = sitemap(*self.urls.values())

    def delete(self, name):
        del self.site.pages[f"/docs/{name}"]

    @contextmanager
    def outage(self):
        self.site.intercept = lambda _: Reply(status=503)
        yield
        self.site.intercept = self.sign_in


class TestSites(ConnectorContract, EndToEnd):
    @pytest.fixture(params=["/docs/", "/docs/sitemap.xml"])
    def source(self, request, site, netrc):
        netrc.write_text(f"machine 127.0.0.1 login tester password {PASSWORD}")
        return SiteUnderTest(site, request.param)


@pytest.mark.parametrize(
    ("link", "request_path", "path"),
    [
        ("a.html#top", "/docs/a.html", "a.html"),
        (" ./hr/../a.html\n", "/docs/a.html", "a.html"),
        ("hr/", "/docs/hr/", "hr/index.html"),
        ("%61.html?utm_source=x&amp;PHPSESSID=1", "/docs/a.html", "a.html"),
        ("a;jsessionid=1", "/docs/a", "a"),
        ("café menu", "/docs/caf%C3%A9%20menu", "café menu"),
        ("a%2Fb", "/docs/a%2Fb", "a%2Fb"),
        ("view?page=a/b", "/docs/view?page=a/b", "view?page=a%2Fb"),
        ("node.js", "/docs/node.js", "node.js"),
    ],
)
def test_a_link_in_scope_is_followed_under_one_spelling(site, link, request_path, path):
    site.pages = {"/docs/": page("", link, link), request_path: page()}
    assert list(crawl(site).items) == ["index.html", path]
    assert site.asked() == ["/robots.txt", "/docs/", request_path]


def test_no_link_out_of_scope_is_asked_for(site, elsewhere):
    outside = ["/", "/docs-private/a", "../a.pdf", "%2e%2e/a", "..%2Fa", "..%5Ca", "..;/a", f"{elsewhere.url}/docs/a"]
    useless = ["mailto:a@example.com", "javascript:go()", "http://[", "logo.png", "all.zip"]
    secret = ["a.pdf?X-Amz-Signature=s3cret", "a?token=s3cret", site.url.replace("//", "//me:s3cret@") + "/docs/a"]
    site.pages = {"/docs/": page("", *outside, *useless, *secret)}
    assert list(crawl(site).items) == ["index.html"]
    assert site.asked() == ["/robots.txt", "/docs/"]


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html"])
def test_the_scope_is_the_starts_folder(site, start):
    home = page("", "a", "./", "index.html", "/blog/")
    site.pages = {"/docs": redirect("/docs/"), "/docs/": home, "/docs/index.html": home, "/docs/a": page()}
    assert list(crawl(site, start).items) == ["index.html", "a"]
    assert "/blog/" not in site.asked()


@pytest.mark.parametrize(
    ("html", "is_followed"),
    [
        ('<base href="/docs/hr/"><a href="a">', True),
        ('<iframe src="hr/a"></iframe>', True),
        ("<meta http-equiv=Refresh content=\"0; URL='hr/a'\">", True),
        ("<![odd]><A HREF=hr/a>", True),
        ('<meta name="googlebot" content="nofollow"><a href="hr/a">', True),
        ('<meta name="robots" content="index, NOFOLLOW"><a href="hr/a">', False),
        ('<a rel="external nofollow" href="hr/a">', False),
        ('<!-- <a href="hr/a"> --><script>"<a href=hr/a>"</script>', False),
    ],
)
def test_which_links_count(site, html, is_followed):
    site.pages = {"/docs/": Reply(html), "/docs/hr/a": page()}
    assert ("hr/a" in crawl(site).items) == is_followed


@pytest.mark.parametrize(
    ("path", "content_type", "name"),
    [
        ("leave.pdf", "application/pdf", "leave.pdf"),
        ("leave.pdf", "application/octet-stream", "leave.pdf"),
        ("download", "Application/PDF; q=1", "download.pdf"),
        ("notes.md", "text/plain", "notes.md"),
        ("page.php", "text/html; charset=utf-8", "page.php.html"),
        ("download", "application/octet-stream", None),
        ("photo", "image/png", None),
        ("feed.xml", "application/rss+xml", None),
    ],
)
def test_a_linked_file_is_read_by_its_type(site, path, content_type, name):
    file = Reply("content", headers={"Content-Type": content_type, "Last-Modified": LAST_YEAR})
    site.pages = {"/docs/": page("", path), f"/docs/{path}": file}
    item = crawl(site).items.get(path)
    blob = item and fetched(WebConnector, f"{site.url}/docs/", item)
    assert (blob and (blob.name, blob.data, blob.modified.year)) == (name and (name, b"content", 2025))


@pytest.mark.parametrize(
    ("reply", "is_indexed"),
    [
        (page(head='<meta name="robots" content="noindex">'), False),
        (page(head='<meta name="Openbook" content="none">'), False),
        (Reply("a", headers={"X-Robots-Tag": "max-snippet: 5, noindex"}), False),
        (Reply("a", headers={"X-Robots-Tag": "googlebot: nofollow, noindex"}), True),
        (page(head='<link rel="canonical" href="/docs/">'), False),
        (page(head='<link rel="canonical" href="a?sort=up">'), True),
    ],
)
def test_a_page_may_ask_to_be_left_out(site, reply, is_indexed):
    site.pages = {"/docs/": page("", "a?sort=up"), "/docs/a?sort=up": reply}
    assert ("a?sort=up" in crawl(site).items) == is_indexed


def test_robots_txt_is_obeyed_with_wildcards_and_at_each_redirect(site):
    rules = (
        "User-agent: *\nDisallow: /\n\nUser-agent: openbook\nDisallow: /*.pdf$\nDisallow: /docs/hr\nAllow: /docs/hr/a"
    )
    site.pages = {"/robots.txt": Reply(f"\ufeff{rules}"), "/docs/old": redirect("hr/b"), "/docs/hr/a": page()}
    site.pages["/docs/"] = page("", "a.pdf", "hr/a", "hr/b", "old")
    assert list(crawl(site).items) == ["index.html", "hr/a"]
    assert site.asked() == ["/robots.txt", "/docs/", "/docs/hr/a", "/docs/old"]
    assert {request.headers["User-Agent"] for request in site.requests} == {"Openbook"}
    with pytest.raises(ReadError, match="disallowed"):
        fetched(WebConnector, f"{site.url}/docs/", Item("hr/b", "1", url=f"{site.url}/docs/hr/b"))


@pytest.mark.parametrize(("robots", "rate", "interval"), [("", 4, 0.25), ("User-agent: *\nCrawl-delay: 3", 4, 3)])
def test_requests_are_spaced_out(site, monkeypatch, robots, rate, interval):
    pauses = []
    monkeypatch.setattr("openbook.sources.web.site.monotonic", lambda: sum(pauses))
    monkeypatch.setattr("openbook.sources.web.site.sleep", pauses.append)
    site.pages = {"/robots.txt": Reply(robots), "/docs/": page("", "a", "b")}
    crawl(site, requests_per_second=rate)
    assert pauses == [interval] * 3


@pytest.mark.parametrize(
    ("path", "reply", "message"),
    [
        ("/robots.txt", Reply(status=500), r"robots.txt had a server error"),
        ("/robots.txt", Reply("User-agent: *\nDisallow: /"), "is disallowed by robots.txt"),
        ("/robots.txt", Reply("User-agent: *\nCrawl-delay: 9000"), "9000 seconds between requests"),
        ("/robots.txt", redirect("/robots.txt"), "redirects in a loop"),
        ("/docs/", Reply(status=404), "was not found"),
        ("/docs/", Reply(status=401), r"refused access \(401\).*netrc"),
        (
            "/docs/",
            redirect("/login?ticket=s3cret", 302),
            r"redirects out of the crawl, to http://127.0.0.1:\d+/login\.",
        ),
        ("/docs/", redirect("/docs/"), "redirects in a loop"),
        ("/docs/", page(head='<meta name="robots" content="noindex">'), "leads to no page"),
    ],
)
def test_a_site_that_cannot_be_crawled_is_an_error(site, path, reply, message):
    site.pages = {"/docs/": page(), path: reply}
    with pytest.raises(SourceError, match=message) as raised:
        crawl(site)
    assert "s3cret" not in all_of(raised.value)


def test_no_redirect_leads_to_another_origin(site, elsewhere):
    away = redirect(f"{elsewhere.url}/docs/a")
    site.pages = {"/docs/": page("", "a"), "/docs/a": away}
    listing = crawl(site)
    assert "redirects out of the crawl" in listing.unreadable["a"]
    assert listing.is_full, "a link that leads away for good hides no page"
    for url in (f"{site.url}/docs/a", f"{elsewhere.url}/docs/a"):
        with pytest.raises(ReadError, match=r"redirects out of the crawl|is not under"):
            fetched(WebConnector, f"{site.url}/docs/", Item("a", "1", url=url))
    site.pages["/robots.txt"] = away
    with pytest.raises(SourceError, match="redirects out of the crawl"):
        crawl(site)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=500), "server error"),
        (Reply(status=403), "refused access"),
        (Reply("<p>Half", headers={"Content-Length": 99}), "broke off"),
        (page("long " * 1000), "is larger than"),
        (Reply("long " * 1000, headers={"Content-Length": None}), "is larger than"),
        (redirect("/docs/back"), "redirects in a loop"),
        (redirect("/login", 302), "redirects out of the crawl"),
        (redirect("/docs/", 302), "for the time being"),
    ],
)
def test_a_page_that_fails_is_kept_and_so_is_what_it_led_to(site, reply, reason):
    site.pages = {"/docs/": page("", "hub"), "/docs/hub": page("", "kept", "deleted"), "/docs/back": redirect("hub")}
    site.pages |= {"/docs/kept": page(), "/docs/deleted": page()}
    first = crawl(site)
    site.pages |= {"/docs/hub": reply, "/docs/deleted": Reply(status=410)}
    second = crawl(site, after=first, max_bytes=2000)
    assert reason in second.unreadable["hub"]
    assert (list(second.items), second.gone, second.is_full) == (["index.html", "kept"], ["deleted"], False)


def test_a_whole_crawl_drops_what_was_moved_unlinked_or_disallowed(site):
    site.pages = {f"/docs/{name}": page(name) for name in ("old", "new", "unlinked", "private")}
    site.pages["/docs/"] = page("", "old", "unlinked", "private")
    first = crawl(site)
    site.pages |= {"/docs/": page("", "old", "private", "broken"), "/docs/old": redirect("new")}
    site.pages["/robots.txt"] = Reply("User-agent: *\nDisallow: /docs/private")
    second = crawl(site, after=first)
    assert (list(second.items), second.unreadable, second.is_full) == (["index.html", "new"], {}, True)


def test_a_crawl_that_is_never_whole_still_removes_pages_even_after_an_outage(site):
    names = ("deleted", "hidden", "moved")
    site.pages = {"/docs/": page("", *names, "last"), "/docs/last": Reply(status=403)}
    site.pages |= {f"/docs/{name}": page() for name in names}
    first = crawl(site)
    site.pages |= {"/docs/deleted": Reply(status=404), "/docs/moved": redirect("./"), "/docs/last": Reply(status=429)}
    site.pages["/docs/hidden"] = page(head='<meta name="robots" content="noindex">')
    broken = Listing()
    with connected(WebConnector, f"{site.url}/docs/") as connector, pytest.raises(SourceError):
        broken.take(connector.changes(first.cursor))
    site.pages["/docs/last"] = Reply(status=403)
    assert crawl(site, after=broken).gone == list(names)


@pytest.mark.parametrize(
    ("headers", "downloads"),
    [
        ({}, 0),
        ({"ETag": None, "Last-Modified": LAST_YEAR}, 0),
        ({"ETag": None, "Last-Modified": LAST_YEAR, "Date": LAST_YEAR}, 4),  # it may have changed in that second
        ({"ETag": None}, 4),
    ],
)
def test_an_unchanged_site_sends_no_body_if_it_can_tell(site, headers, downloads):
    pages = {"/robots.txt": Reply(f"Sitemap: {site.url}/map.xml"), "/map.xml": sitemap(f"{site.url}/docs/unlinked")}
    pages |= {"/docs/": page(), "/docs/unlinked": page()}
    site.pages = {path: replace(reply, headers=headers) for path, reply in pages.items()}
    first = crawl(site)
    second = crawl(site, after=first)
    assert list(second.items) == ["index.html", "unlinked"]
    assert (second.items, len(site.asked(200))) == (first.items, downloads)


def test_a_page_is_downloaded_once_for_its_links_and_its_text(site):
    site.pages = {"/docs/": page("Welcome")}
    with connected(WebConnector, f"{site.url}/docs/") as connector:
        [item] = Listing().take(connector.changes(None)).items.values()
        assert b"Welcome" in connector.fetch(item).data
    assert site.asked(200) == ["/docs/"]


def test_an_endless_calendar_stops_at_the_limit_and_deletions_are_still_seen(site):
    def calendar(request):
        if "month=" in request.path:
            return page("", f"calendar?month={int(request.path.rpartition('=')[2]) + 1}")
        return None

    site.intercept = calendar
    site.pages = {"/docs/": page("", "calendar?month=1", "a", "b"), "/docs/a": page(), "/docs/b": page()}
    first = crawl(site, max_pages=10)
    assert (len(first.items), len(site.asked()), first.is_full) == (10, 11, False)
    assert "has more than 10 pages" in first.unreadable[""]

    site.pages = {"/docs/": page("", "calendar?month=500", "a"), "/docs/a": page()}
    second = crawl(site, after=first, max_pages=10)
    assert (second.gone, len(site.asked()), second.is_full) == (["b"], 11, False)


def test_a_site_of_just_the_limits_size_is_whole(site):
    site.pages = {"/docs/": page("", "a", "b"), "/docs/a": page("", "b", "./"), "/docs/b": page()}
    first = crawl(site, max_pages=3)
    assert first.is_full and crawl(site, after=first, max_pages=3).is_full


@pytest.mark.parametrize(("status", "message"), [(503, "server error"), (429, "rate limit")])
def test_a_site_that_goes_down_halfway_stops_the_sync_and_the_next_goes_on(site, status, message):
    site.pages = {"/docs/": page("", *range(20))} | {f"/docs/{n}": Reply(status=status) for n in range(1, 20)}
    site.pages["/docs/0"] = page()
    broken = Listing()
    with connected(WebConnector, f"{site.url}/docs/") as connector, pytest.raises(SourceError, match=message):
        broken.take(connector.changes(None))
    assert len(site.asked(status)) <= 5 and not broken.is_full

    site.pages |= {f"/docs/{n}": page() for n in range(1, 20)}
    assert len(crawl(site, after=broken).items) == 21
    assert site.asked(304) == ["/docs/", "/docs/0"]


def test_a_long_crawl_that_was_killed_downloads_nothing_twice(site):
    site.pages = {"/docs/": page("", *range(210))} | {f"/docs/{n}": page() for n in range(210)}
    with connected(WebConnector, f"{site.url}/docs/") as connector:
        checkpoint = next(change for change in connector.changes(None) if isinstance(change, Checkpoint))
    downloaded = site.asked(200)
    assert not checkpoint.is_full_listing
    assert len(crawl(site, after=checkpoint).items) == 211
    assert site.asked(304) == downloaded


def test_a_sitemap_gives_its_pages_and_their_files(site, elsewhere):
    inner = sitemap(f"{site.url}/docs/a", f"{site.url}/blog/b", f"{elsewhere.url}/docs/c").body.encode()
    site.pages = {
        "/docs/sitemap.xml": sitemap(f"{site.url}/maps/1.xml.gz", f"{elsewhere.url}/2.xml", tag="sitemap"),
        "/maps/1.xml.gz": Reply(gzip.compress(inner), headers={"Content-Type": "application/gzip"}),
        "/docs/a": page("", "unlisted", "form.pdf"),
        "/docs/unlisted": page(),
        "/docs/form.pdf": Reply("%PDF-", headers={"Content-Type": "application/pdf"}),
    }
    first = crawl(site, "/docs/sitemap.xml")
    assert (list(first.items), first.is_full) == (["a", "form.pdf"], True)

    del site.pages["/maps/1.xml.gz"]
    second = crawl(site, "/docs/sitemap.xml", after=first)
    assert (second.items, list(second.unreadable), second.is_full) == (first.items, ["1.xml.gz"], False)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<urlset><url><loc>/a</loc></url>", "not a whole sitemap"),
        (gzip.compress(b"<urlset><url><loc>/a</loc></url></urlset>", mtime=0)[:-20], "not a whole sitemap"),
        ("<html><body>Sign in</body></html>", "not a whole sitemap"),
        ('<!DOCTYPE urlset [<!ENTITY a "/a">]><urlset><url><loc>&a;</loc></url></urlset>', "not a whole sitemap"),
        ("<urlset/>", "leads to no page"),
    ],
)
def test_a_bad_sitemap_is_an_error_and_no_empty_listing(site, body, message):
    site.pages = {"/sitemap.xml": Reply(body), "/a": page()}
    with pytest.raises(SourceError, match=message):
        crawl(site, "/sitemap.xml")


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://docs.example.com", "docs.example.com"),
        ("https://docs.example.com:8443/sitemap.xml", "docs.example.com"),
        ("https://example.com/help/v1.2", "v1.2"),
        ("https://example.com/help/index.php?page=1", "help"),
    ],
)
def test_a_source_is_named_after_its_folder_or_its_host(address, name):
    with connected(WebConnector, address) as connector:
        assert connector.name == name


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("https://me:s3cret@example.com/", "with a password"),
        ("https://example.com/?access_token=s3cret", "with a token"),
        ("https://example.com/team/handbook.git", "Write git"),
        ("https://", "not a site's address"),
        ("https://example.com:port/", "not a site's address"),
    ],
)
def test_a_bad_address_is_refused_before_any_request(address, message):
    with pytest.raises(InputError, match=message) as raised:
        WebConnector(address, QUICK)
    assert "s3cret" not in all_of(raised.value)


def test_a_damaged_netrc_is_not_quoted(site, netrc):
    netrc.write_text("machine 127.0.0.1 login me password my s3cret")
    with pytest.raises(SourceError, match="netrc cannot be read") as raised:
        crawl(site)
    assert "s3cret" not in all_of(raised.value)


def test_a_missing_package_names_its_extra(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "protego", None)
    with pytest.raises(InputError, match=r'pip install "\.\[web\]"'):
        crawl(site)
