"""Turns YAML or TOML front matter into metadata, and into plain lines where it says something to a reader."""

import math
import re
import tomllib
from datetime import date
from typing import Any

import yaml

from openbook.formats.content import Content
from openbook.text.dates import parse_date
from openbook.types import Metadata, Value

_BLOCK = re.compile(r"\n*(---|\+\+\+)[ \t]*\n(?!\n)(.*?)^(?:\1|\.\.\.)[ \t]*(?:\n+|\Z)", re.DOTALL | re.MULTILINE)
_FIRST_KEY = re.compile(r"[\w-]+ ?[:=]")
_RESERVED = ("type", "modified", "source", "doc_id")
_DATE_KEYS = ("date", "effectivedate", "effective", "updated", "lastupdated", "lastmod", "modified", "published")
# The keys by which site generators and note apps lay out, route and list a page, without their "-" and "_".
_PLUMBING = re.compile(
    r"(?:sidebar|nav|menu|toc|meta(?!description)|og|twitter|seo|redirect|hide|show|pagination|css|linktitle|book[ch])\w*"
    r"|\w*(?:title|layout|template|slug|url|path|file|image|icon|colou?r|class|classes|weight|position)"
    r"|permalink|order|sort|id|uid|uuid|guid|lang|language|locale|translations?|theme|styles?|scripts?|draft|robots"
    r"|sitemap|canonical|categor(?:y|ies)|collection|section|parent|grandparent|child|children|prev|next|cover|banner"
    r"|thumbnail|mode|format|output|engine|bibliography|openapi|api|created|password|secret|token"
    r"|(?:c?spell|markdownlint|vale|prettier|ltex|eleventy|jupytext|kernelspec|docusaurus|mdx|lint)\w*|search\w*"
    r"|editurl|editlink|outline|pagetype|contenttype|displayedsidebar|noindex|comments|math|ms\.\w+"
)
_PERSONAL_KEYS = ("jobtitle", "position")
_ADDRESS = re.compile(r"(?:\w+://|\.{0,2}/|#)\S*|\S+\.(?:md|html?|png|jpe?g|svg|ya?ml|json|js|css)|.*\{[{%].*")
_OPENING_HEADING = re.compile(r"# .*\n+")
_LONGEST_INLINE_ITEM = 3  # words


class _Loader(yaml.SafeLoader):
    """Leaves as written what YAML 1.1 would change: `NO` to false, `1.10` to 1.1, `012` to 10, `9:30` to 570."""

    def construct_literal(self, node: yaml.ScalarNode) -> Value:
        text: str = node.value
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?(0|[1-9]\d*)\.(0|\d*[1-9])", text) else text


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_literal)


def split_front_matter(text: str) -> tuple[Content, dict[str, Value]]:
    """The text with what the front matter says in its place, with its title and metadata. And the page's variables."""
    block = _BLOCK.match(text)
    if not block:
        return Content(text), {}
    try:
        fields = tomllib.loads(block[2]) if block[1] == "+++" else yaml.load(block[2], _Loader)
    except (yaml.YAMLError, ValueError, RecursionError):
        warning = "The front matter is not valid YAML or TOML, so it was read as text and gave no metadata."
        return Content(text, warnings=[warning] if _FIRST_KEY.match(block[2]) else []), {}
    if not isinstance(fields, dict):
        return Content(text), {}  # prose between two rules

    # A key such as "$schema" is for an editor, and no filter could name it.
    fields = {key: raw for key, raw in fields.items() if str(key) and not str(key).startswith("$")}
    stated = {str(key): value for key, raw in fields.items() if (value := _value(raw)) is not None}
    by_plain_key = {_plain(key): value for key, value in stated.items()}
    metadata: Metadata = {key: value for key, value in stated.items() if key not in (*_RESERVED, "date")}
    if "://" not in str(metadata.get("url", "://")):  # a route within a site is no address for a citation
        del metadata["url"]
    title = str(by_plain_key.get("title", ""))
    fields_as_text = [_as_text(key, value) for key, value in stated.items() if value != title]
    content = Content(_with_paragraphs(text[block.end() :], [*filter(None, fields_as_text)]), title, metadata)
    dates = (parse_date(str(by_plain_key.get(key, ""))) for key in _DATE_KEYS)
    if found := next(filter(None, dates), None):
        metadata["date"] = found
    elif "date" in stated:
        content.warnings.append(f"The date {stated['date']!r} is unclear, and was left out. Write it as YYYY-MM-DD.")
    if nested := [str(key) for key, raw in fields.items() if raw is not None and str(key) not in stated]:
        content.warnings.append(f"Front matter that is no plain value or list was left out: {', '.join(nested)}.")
    return content, stated | _substitutions(fields)


def _substitutions(fields: dict[Any, Any]) -> dict[str, Value]:
    """The variables that MyST and Hugo keep under a key of their own."""
    myst = fields.get("myst")
    groups = (fields.get("params"), (myst if isinstance(myst, dict) else fields).get("substitutions"))
    items = (item for group in groups if isinstance(group, dict) for item in group.items())
    return {str(key): value for key, raw in items if (value := _value(raw)) is not None}


def _plain(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _as_text(key: str, value: Value) -> str:
    """A field as "Owner: Ann Lee", or as a list under its key. Empty for one that only steers a program."""
    plain = _plain(key)
    is_worded = plain in _PERSONAL_KEYS and isinstance(value, str)
    if isinstance(value, bool) or plain in map(_plain, (*_RESERVED, *_DATE_KEYS)):
        return ""
    if _PLUMBING.fullmatch(plain) and not is_worded:
        return ""
    items = [" ".join(str(item).split()) for item in (value if isinstance(value, list) else [value])]
    items = [item for item in items if item and not _ADDRESS.fullmatch(item)]
    if not items:
        return ""
    name = re.sub(r"[-_]|(?<=[a-z])(?=[A-Z])", " ", key).strip().capitalize()
    if isinstance(value, list) and any(len(item.split()) > _LONGEST_INLINE_ITEM for item in items):
        return "\n- ".join([f"{name}:", *items])
    return f"{name}: {', '.join(items)}"


def _with_paragraphs(body: str, paragraphs: list[str]) -> str:
    """Puts paragraphs at the top of a text, but below its title, so that they are in that section."""
    if not paragraphs:
        return body
    heading = _OPENING_HEADING.match(body)
    top, rest = (heading[0].rstrip(), body[heading.end() :]) if heading else ("", body)
    return "\n\n".join(part for part in (top, *paragraphs, rest) if part)


def _value(raw: Any) -> Value | None:
    if not isinstance(raw, list):
        return _scalar(raw)
    items = [_scalar(item) for item in raw if item is not None]
    return None if None in items else [str(item) for item in items]


def _scalar(raw: Any) -> Value | None:
    if isinstance(raw, date):
        return raw.isoformat()
    if isinstance(raw, float) and not math.isfinite(raw):
        return str(raw)
    return raw if isinstance(raw, str | int | float) else None
