"""Parses Markdown, which stays as written but for its front matter, HTML tables and the marks of site generators."""

import re
from collections.abc import Iterator

from openbook.core.decoding import decode
from openbook.formats.content import Content
from openbook.formats.front_matter import split_front_matter
from openbook.formats.markup import first_heading
from openbook.formats.options import ReadOptions
from openbook.formats.panels import with_tab_sections
from openbook.formats.sites import without_site_marks
from openbook.text.outline import Range, fenced_code

_TABLE_TAG = re.compile(r"(?P<line>^ {0,3}(?:<(?:div|center|figure)[^<>]*>)?)?<(?P<end>/)?table\b[^<>]*>", re.I | re.M)


def parse(data: bytes, options: ReadOptions) -> Content:
    text, warnings = decode(data)
    content, variables = split_front_matter(text)
    content.warnings += warnings
    page = without_site_marks(content.text, variables, options)
    content.warnings += page.warnings
    content.title = content.title or first_heading(page.text)
    content.text = _with_pipe_tables(with_tab_sections(page.text, content.title), options)
    return content


def _with_pipe_tables(text: str, options: ReadOptions) -> str:
    """Rewrites each HTML table as a pipe table, with a blank line on either side."""
    if "</table" not in text.lower():
        return text
    from openbook.formats.html import fragment_to_markdown  # most Markdown never needs the HTML parser

    pieces = []
    position = 0
    for prose in _outside_code(text):
        for start, end in _html_tables(text, *prose):
            before, after = text[max(0, start - 2) : start][::-1], text[end : end + 2]
            table = fragment_to_markdown(text[start:end], options)
            pieces += [text[position:start], _missing_line_ends(before), table, _missing_line_ends(after)]
            position = end
    return "".join(pieces) + text[position:]


def _missing_line_ends(beside: str) -> str:
    """Returns what makes a blank line, given the two characters beside a table, the nearer first."""
    if not beside.strip():
        return ""
    return "\n" if beside[0] == "\n" else "\n\n"


def _outside_code(text: str) -> Iterator[Range]:
    position = 0
    for start, end in fenced_code(text):
        yield position, start
        position = end
    yield position, len(text)


def _html_tables(text: str, start: int, end: int) -> Iterator[Range]:
    """Finds the outermost tables that open a line. A tag in a sentence or indented code is only being talked about."""
    table_start = depth = 0
    for tag in _TABLE_TAG.finditer(text, start, end):
        if depth:
            depth += -1 if tag["end"] else 1
            if not depth:
                yield table_start, tag.end()
        elif tag["line"] is not None and not tag["end"]:
            table_start, depth = tag.end("line"), 1
