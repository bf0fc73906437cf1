"""Rewrites the elements whose look carries a meaning: struck and raised text, fields of a form, and tabs."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openbook.formats.markup import tick_box
from openbook.formats.panels import TAB_END, tab_start
from openbook.formats.raised import LEVEL, LOWER, RAISE

_STRUCK = (
    "s, strike, del, [style*=line-through i], .line-through, .strikethrough, .strike, .text-decoration-line-through"
)
_CLASS_RULE = re.compile(r"(?:^|(?<=[};]))\s*+(?P<selectors>[\w.,\s-]{1,200}+)\{(?P<style>[^{}]*+)\}")
_CLASS = re.compile(r"\w*\.[A-Za-z_][\w-]*")
_LINE_THROUGH = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)
_SUPER = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
# A group of tabs, their labels and their panels: in MkDocs, in Sphinx's two extensions, and by ARIA's roles.
_TAB_LABELS = "[role=tab], .tabbed-labels > label, .tabbed-set > label, .sd-tab-label, .tab-label"
_TAB_PANELS = "[role=tabpanel], .tabbed-block, .sd-tab-content, .tab-label + .tab-content"
_MENU_SWITCH = re.compile(r"(?<![a-z])(?:toggle|tab|tabs|tabbed|menu|nav|dropdown)(?![a-z])")
_FIELDS = "input[type=checkbox], input[type=radio]"


def remove_struck(page: LexborHTMLParser) -> bool:
    """Removes struck text. Returns whether there was any."""
    struck = page.css(", ".join([_STRUCK, *_classes_with(_LINE_THROUGH, page)]))
    has_text = any(node.text(strip=True) for node in struck)
    for node in struck:
        node.decompose(recursive=False)
    return has_text


def mark_raised(page: LexborHTMLParser) -> None:
    selector = ", ".join(["sup, sub, span[style*=super i]", *_classes_with(_SUPER, page)])
    for node in _each_once(page.css(selector)):
        if node.parent is not None and node.css_first("p, div, table") is None:
            node.insert_before(LOWER if node.tag == "sub" else RAISE)
            node.insert_after(LEVEL)


def mark_fields(page: LexborHTMLParser) -> None:
    """Puts the state of a box, and the choice in a list, in their place. Many pages use both to work a menu."""
    for box in page.css(f":is(form, li, td, p, label, fieldset) :is({_FIELDS})"):
        if not _MENU_SWITCH.search(f"{box.attrs.get('class')} {box.attrs.get('name')}"):
            box.insert_before(f" {tick_box('checked' in box.attributes)} ")
    for choice in page.css("select"):
        choice.insert_before(f" {', '.join(option.text(strip=True) for option in choice.css('option[selected]'))} ")


def mark_tabs(page: LexborHTMLParser) -> None:
    """Moves each tab's label to its panel. They pair up in order, within the nearest element that holds both."""
    labels = _by_group(page.css(_TAB_LABELS))
    for group, panels in _by_group(page.css(_TAB_PANELS), labels).items():
        if len(panels) == len(labels[group]):
            for label, panel in zip(labels[group], panels, strict=True):
                panel.insert_before(_paragraph(tab_start(label.text())))
                panel.insert_after(_paragraph(TAB_END))
                if "hidden" in panel.attributes:
                    del panel.attrs["hidden"]
                label.decompose(recursive=False)


def _by_group(
    nodes: list[LexborNode], groups: dict[int, list[LexborNode]] | None = None
) -> dict[int, list[LexborNode]]:
    """Labels under each of their nearest ancestors, or panels under the nearest ancestor that is one of `groups`."""
    found: dict[int, list[LexborNode]] = {}
    for node in _each_once(nodes):
        parent = node.parent
        for _ in range(3):
            if parent is None:
                break
            if groups is None or parent.mem_id in groups:
                found.setdefault(parent.mem_id, []).append(node)
                if groups is not None:
                    break
            parent = parent.parent
    return found


def _each_once(nodes: list[LexborNode]) -> list[LexborNode]:
    """A search gives a node again for each selector that it matches."""
    return list({node.mem_id: node for node in nodes}.values())


def _paragraph(text: str) -> LexborNode:
    paragraph = LexborHTMLParser(f"<p>{escape(text)}</p>").css_first("p")
    assert paragraph is not None
    return paragraph


def _classes_with(style: re.Pattern[str], page: LexborHTMLParser) -> list[str]:
    """The classes that the page's own style sheet gives a style, as an export from a word processor does."""
    sheets = (sheet.text() for sheet in page.css("style"))
    rules = (rule for sheet in sheets if style.search(sheet) for rule in _CLASS_RULE.finditer(sheet))
    selectors = (
        selector.strip() for rule in rules if style.search(rule["style"]) for selector in rule["selectors"].split(",")
    )
    return list(filter(_CLASS.fullmatch, selectors))
