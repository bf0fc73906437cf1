"""Says what the tags and variables of Liquid, and Hugo's shortcodes, stand for."""

import re
from collections.abc import Mapping

from openbook.formats.sites.arguments import Arguments
from openbook.formats.sites.nesting import Opening, opening

_ADDRESSES = ("ref", "relref", "link", "post_url", "page", "url", "asset_path")
_INCLUDES = ("include", "include_relative", "include_cached", "render", "readfile", "partial", "snippet")
_UNSEEN = ("assign", "break", "continue", "toc", "seo", "set", "extends", "load")
_CONDITIONS = {
    "if": "If {}:",
    "ifversion": "If {}:",
    "unless": "Unless {}:",
    "elsif": "Or if {}:",
    "else": "Otherwise:",
}
_VARIABLE = re.compile(
    r"""(?P<literal>["']).*?(?P=literal)|(?P<owner>(?:site|page|\.?Site|\.?Page)\.)?(?P<name>[\w.]+)"""
)


def container(name: str, source: str) -> Opening:
    """What a tag that has a closing one opens."""
    arguments = Arguments.of(source)
    first = "".join(arguments.positional[:1])
    if name == "comment":
        return Opening(name, "hidden")
    if name in ("capture", "for"):
        return Opening(name, "group")
    if name in ("hint", "alert", "notice", "callout", "admonition") and first:
        return opening(name, name, arguments.label or "".join(arguments.quoted[1:2]), first)
    if name == "tab":  # Jekyll's plug-in names the group first
        words = arguments.quoted[:1] or arguments.positional[1:] or arguments.positional
        return opening(name, name, arguments.label or " ".join(words))
    if name.startswith("tab"):
        return Opening(name, "group")
    return opening(name, name, arguments.label or "".join(arguments.quoted[:1]), arguments.variant)


def condition(name: str, source: str) -> str | None:
    """Words for a branch of a condition, so that what the branches say is not run together."""
    if name in _CONDITIONS:
        return f"({_CONDITIONS[name].format(' '.join(source.split()))[:-1]}) "
    return "" if name in ("endif", "endunless") else None


def included_file(name: str, source: str) -> str:
    arguments = Arguments.of(source)
    return "".join(arguments.positional[:1]) or arguments.first("file", "path") if name in _INCLUDES else ""


def lone_tag(name: str, source: str, variables: Mapping[str, object]) -> str:
    """The text of a tag that has no content."""
    arguments = Arguments.of(source)
    first = "".join(arguments.positional[:1])
    if name in _UNSEEN:
        return ""
    if name in _ADDRESSES:
        return first.replace(" ", "%20")
    if name == "param":
        return _value(first, variables) or _placeholder(first)
    is_picture = name in ("image", "img", "figure", "youtube", "vimeo")
    return arguments.shown or " ".join(arguments.quoted[1:] if is_picture else arguments.quoted)


def variable(source: str, variables: Mapping[str, object]) -> str | None:
    """The text of `{{ … }}`, or None if it is not the site's, and so may be what the page is about."""
    expression, _, filters = source.partition("|")
    found = _VARIABLE.fullmatch(expression.strip())
    if not found:
        return None
    if found["literal"]:
        return found[0][1:-1] if "url" in filters else None
    if not (found["owner"] or "").lower().startswith(("site", ".site")) and (value := _value(found["name"], variables)):
        return value
    if not found["owner"]:
        return None
    return "" if found["name"].lower() in ("baseurl", "url") else _placeholder(found["name"])


def _value(name: str, variables: Mapping[str, object]) -> str:
    value = variables.get(name.removeprefix("Params.").removeprefix("frontMatter."), "")
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _placeholder(name: str) -> str:
    """Stands for a value that is set in another file."""
    return f"[{name.rpartition('.')[2]}]"
