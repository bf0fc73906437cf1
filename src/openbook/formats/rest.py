"""Reads reStructuredText with docutils. No file or URL that a directive names is opened."""

import re
import textwrap
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import roles

from openbook.core.decoding import decode
from openbook.formats.content import Content
from openbook.formats.markup import escaped, fenced, first_heading, pipe_table
from openbook.formats.options import ReadOptions
from openbook.formats.panels import labelled, tab, with_tab_sections
from openbook.formats.raised import LEVEL, RAISE, with_raised_text_apart

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "halt_level": 5,
    "report_level": 5,
    "warning_stream": False,
}
_ROLES_LOCK = threading.Lock()
_LONGEST_LINE = 10_000
_DIRECTIVE = re.compile(r"\.\. +(?P<name>[\w:+.-]+?) ?::(?P<argument>.*)(?P<options>(\n +:[\w-]+:( .*)?)*)")
_ROLE = re.compile(r":[\w:+.-]+:`[~!]?([^`]*?)(?: ?<[^<>`]*>)?`")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython")
_UNSHOWN_DIRECTIVES = ("toctree", "index", "highlight", "currentmodule", "tabularcolumns", "todo", "meta")
_TAB_DIRECTIVES = ("tab", "tab-item", "group-tab", "md-tab-item")
_GROUP_DIRECTIVES = ("tabs", "tab-set", "tab-set-code", "md-tab-set", "grid", "grid-item")
_INCLUDE = re.compile(r"^ *\.\. +(?:literal)?include:: *(\S.*)|^ +:(?:file|url): *(\S.*)", re.MULTILINE)
# A substitution that holds others can multiply a few lines into gigabytes, and docutils copies before it checks.
_NESTED_SUBSTITUTION = re.compile(r"^( *\.\. +\|[^|\n]+\| +replace::)((?:.*)(?:\n[ \t]+\S.*)*)", re.MULTILINE | re.I)


def parse(data: bytes, options: ReadOptions) -> Content:
    source, warnings = decode(data)
    if included := [path or address for path, address in _INCLUDE.findall(source)]:
        warnings.append(f"What it includes from elsewhere was not read: {', '.join(included)}.")
    text = markdown_of(source)
    title = first_heading(text)
    return Content(with_tab_sections(text, title), title, warnings=warnings)


def markdown_of(source: str) -> str:
    """The Markdown for reStructuredText, with its tabs still marked."""
    source = _NESTED_SUBSTITUTION.sub(lambda match: match[1] + match[2].replace("|", r"\|"), source)
    with _roles_restored():
        return _markdown(_tree(source).children, 0)


@contextmanager
def _roles_restored() -> Iterator[None]:
    """Forgets the roles that a document defines. docutils would keep them for every later document in the process."""
    registry = vars(roles)["_roles"]
    with _ROLES_LOCK:
        before = dict(registry)
        try:
            yield
        finally:
            registry.clear()
            registry.update(before)


def _tree(source: str) -> nodes.document:
    longest = max(_LONGEST_LINE, *map(len, source.expandtabs().split("\n")))
    tree: nodes.document = publish_doctree(source, settings_overrides={**_SETTINGS, "line_length_limit": longest})
    return tree


def _markdown(children: Iterable[nodes.Node], level: int) -> str:
    blocks = (block for node in children if isinstance(node, nodes.Element) for block in _blocks(node, level))
    return "\n\n".join(filter(str.strip, blocks))


def _blocks(node: nodes.Element, level: int) -> Iterator[str]:
    match node:
        case nodes.section():
            yield f"{'#' * min(level + 1, 6)} {_words(node[0])}"
            yield _markdown(node.children[1:], level + 1)
        case nodes.literal_block() | nodes.doctest_block() | nodes.math_block():
            yield fenced(node.astext(), "".join(node["classes"][1:2]))
        case nodes.bullet_list() | nodes.enumerated_list():
            yield "\n".join(_items(node, level))
        case nodes.tgroup():
            yield pipe_table(_rows(node))
        case nodes.field() | nodes.option_list_item() | nodes.footnote() | nodes.citation():
            yield f"{_words(node[0])}: {_markdown(node.children[1:], level)}"
        case nodes.system_message():
            yield from (_unparsed(source.astext(), level) for source in node.findall(nodes.literal_block))
        case nodes.Invisible() | nodes.pending():
            pass
        case nodes.TextElement() | nodes.image():
            yield escaped(_words(node))
        case nodes.admonition():
            yield labelled(_words(node[0]), _markdown(node.children[1:], level))
        case nodes.Admonition():
            yield labelled(node.tagname.capitalize(), _markdown(node.children, level))
        case _:
            yield _markdown(node.children, level)


def _items(node: nodes.Element, level: int) -> Iterator[str]:
    for number, item in enumerate(node.children, node.get("start", 1)):
        marker = f"{number}. " if isinstance(node, nodes.enumerated_list) else "- "
        yield marker + textwrap.indent(_markdown(item.children, level), " " * len(marker)).lstrip()


def _rows(table: nodes.tgroup) -> list[list[str]]:
    """A cell that spans several rows or columns is repeated in each."""
    rows = [row for part in table.children for row in part.children if isinstance(row, nodes.row)]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in (cell for cell in row.children if isinstance(cell, nodes.entry)):
            while column in grid[number]:
                column += 1
            columns = range(column, column + 1 + cell.get("morecols", 0))
            for covered in grid[number : number + 1 + cell.get("morerows", 0)]:
                covered.update(dict.fromkeys(columns, _words(cell)))
    return [[row[column] for column in sorted(row)] for row in grid]


def _unparsed(source: str, level: int) -> str:
    """What docutils gave up on, which is mostly Sphinx's directives. Their content is the document's too."""
    directive = _DIRECTIVE.match(source)
    if not directive:
        return escaped(source)
    name, argument = directive["name"].lower(), directive["argument"].strip()
    body = textwrap.dedent(source[directive.end() :]).strip("\n")
    if name in _UNSHOWN_DIRECTIVES or name.endswith("include"):
        return ""
    if name in _CODE_DIRECTIVES:
        caption = re.search(r":caption: (.+)", directive["options"])
        return labelled(caption[1] if caption else "", fenced(body, argument))
    if name == "code-tab":
        language, _, label = argument.partition(" ")
        return tab(label or language, fenced(body, language))
    if name == "raw":
        from openbook.formats.html import fragment_to_markdown  # few documents need the HTML parser

        return fragment_to_markdown(body) if argument == "html" else fenced(body, argument)
    label, content = _ROLE.sub(r"\1", argument), _markdown(_tree(body).children, level)
    if name in _TAB_DIRECTIVES:
        return tab(label, content)
    if name in _GROUP_DIRECTIVES:
        return content
    word = name.rpartition(":")[2].capitalize()
    return f"{word}: {label}\n\n{content}".strip() if label else labelled(word, content)


def _words(node: nodes.Node) -> str:
    for message in list(node.findall(nodes.system_message)):
        message.parent.remove(message)
    for mark in node.findall(nodes.footnote_reference):
        mark[:] = [nodes.Text(f"[{mark.astext()}]")]
    for raised in node.findall(nodes.superscript):
        raised[:] = [nodes.Text(f"{RAISE}{raised.astext()}{LEVEL}")]
    return " ".join(with_raised_text_apart(_ROLE.sub(r"\1", node.astext())).split())
