"""Walks an HTML tree without recursion, since pages can nest thousands deep."""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

from openbook.formats.markup import with_tick_boxes
from openbook.formats.raised import with_raised_text_apart

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LISTS = ("ul", "ol", "menu")
BLOCKS = frozenset(
    (
        *HEADINGS,
        *LISTS,
        *("address", "article", "aside", "blockquote", "center", "details", "div", "fieldset", "figcaption"),
        *("figure", "footer", "form", "header", "hr", "legend", "main", "nav", "p", "pre", "section", "summary"),
        *("li", "dl", "dt", "dd", "table", "caption", "tr", "td", "th"),
    )
)
_ZERO_WIDTH = re.compile("[\u00ad\u200b\ufeff]")


def walk(root: LexborNode, descend: Callable[[LexborNode], bool] | None = None) -> Iterator[tuple[LexborNode, bool]]:
    """Each node under `root`, with True on the way in and False on the way out."""
    parents: list[LexborNode] = []
    node = root.first_child
    while node is not None or parents:
        if node is None:
            node = parents.pop()
        else:
            yield node, True
            if (child := node.first_child) is not None and (descend is None or descend(node)):
                parents.append(node)
                node = child
                continue
        yield node, False
        node = node.next


def own_text(node: LexborNode) -> str:
    """What a node shows apart from its children."""
    if node.is_text_node:
        return node.text_content or ""
    if node.tag == "img":
        alt = node.attributes.get("alt") or ""
        is_content = " " in alt.strip() or alt.lower() in ("yes", "no")  # not "logo" or a file name
        return f" {alt} " if is_content else ""
    return ""


def one_line(text: str) -> str:
    return " ".join(with_tick_boxes(with_raised_text_apart(_ZERO_WIDTH.sub("", text))).split())


def flat_text(root: LexborNode) -> str:
    """All the text under a node, on one line."""
    pieces = []
    for node, entering in walk(root):
        if node.tag in BLOCKS or node.tag == "br":
            pieces.append(" ")
        elif entering:
            pieces.append(own_text(node))
    return one_line("".join(pieces))


def code_text(root: LexborNode) -> str:
    """The text under a node, with its spacing."""
    pieces = ("\n" if node.tag == "br" else node.text_content or "" for node, entering in walk(root) if entering)
    return with_raised_text_apart("".join(pieces)).strip("\n").rstrip()


def whole_number(node: LexborNode, attribute: str, default: int) -> int:
    digits = re.match(r"\s*(\d{1,9})", node.attributes.get(attribute) or "")
    return int(digits[1]) if digits else default
