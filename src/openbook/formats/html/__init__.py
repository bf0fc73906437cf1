"""Reads HTML: the page's own content, as Markdown. Nothing is fetched and no script runs."""

import re

from selectolax.lexbor import LexborHTMLParser

from openbook.core.decoding import decode
from openbook.formats.content import Content
from openbook.formats.html.boilerplate import remove_boilerplate, remove_invisible
from openbook.formats.html.marks import mark_fields, mark_raised, mark_tabs, remove_struck
from openbook.formats.html.nesting import check_nesting
from openbook.formats.html.tree import one_line
from openbook.formats.html.writer import to_markdown
from openbook.formats.markup import STRUCK_OUT, first_heading
from openbook.formats.options import ReadOptions
from openbook.formats.panels import with_tab_sections
from openbook.text.dates import parse_date

_TAG = re.compile(r"<[a-zA-Z!][^<>]*>")
# HTML ignores the slash in XHTML's <script/>, and would take the rest of the page for the script.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_UNTITLED = re.compile(r"(untitled( document| page)?|document|new page( \d+)?|title)?", re.IGNORECASE)
_DATE_NAMES = re.compile(
    r"(?:article:|og:|dc\.|dcterms\.|citation_)?"
    r"(?:(?P<changed>(?:date\.?|last-)?modified(?:_time)?|updated_time|revised)"
    r"|date|(?:date\.?)?(?:published|issued|created)(?:_time)?|publication_date|pubdate)",
    re.IGNORECASE,
)


def parse(data: bytes, options: ReadOptions) -> Content:
    source, warnings = decode(data)
    if not _TAG.search(source) and not re.search(r"&#?\w+;", source):
        return Content(source, warnings=warnings)
    check_nesting(source, options)
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1></\1>", source))
    date = _meta_date(page)
    if frames := page.css("iframe[src], frame[src]"):
        warnings.append(f"The content of {len(frames)} embedded frame(s) lies in other files, and was not read.")
    warnings += _as_shown(page)
    title = _title(page)
    remove_boilerplate(page)
    text = to_markdown(page.body, options) if page.body else ""
    title = title or first_heading(text)
    return Content(with_tab_sections(text, title), title, {"date": date} if date else {}, warnings=warnings)


def fragment_to_markdown(source: str, options: ReadOptions | None = None) -> str:
    """Markdown for a piece of HTML inside another kind of file."""
    return parse_fragment(source, options or ReadOptions()).text


def parse_fragment(source: str, options: ReadOptions) -> Content:
    """Reads HTML that is all content, with no menus to take out."""
    check_nesting(source, options)
    page = LexborHTMLParser(source)
    warnings = _as_shown(page)
    text = to_markdown(page.body, options) if page.body else ""
    return Content(with_tab_sections(text), first_heading(text), warnings=warnings)


def _as_shown(page: LexborHTMLParser) -> list[str]:
    """Leaves in the page what its reader would take as said. Returns warnings."""
    has_struck_text = remove_struck(page)
    mark_raised(page)
    mark_tabs(page)
    mark_fields(page)
    remove_invisible(page)
    return [STRUCK_OUT] if has_struck_text else []


def _title(page: LexborHTMLParser) -> str:
    titles = (one_line(node.text()) for selector in ("title", "h1") if (node := page.css_first(selector)))
    return next((title for title in titles if not _UNTITLED.fullmatch(title)), "")


def _meta_date(page: LexborHTMLParser) -> str | None:
    """The date of the last change if the page gives one, else that of publication."""
    published = None
    for node in page.css("meta[content], time[itemprop]"):
        fields = node.attributes
        name = _DATE_NAMES.fullmatch(fields.get("name") or fields.get("property") or fields.get("itemprop") or "")
        if name and (date := parse_date(fields.get("content") or fields.get("datetime") or "")):
            if name["changed"]:
                return date
            published = published or date
    return published
