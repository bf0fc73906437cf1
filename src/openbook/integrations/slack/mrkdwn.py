"""Turns Slack's own markup into a question, and an answer into that markup."""

import html
import re
from urllib.parse import quote

from openbook.text.code_spans import code_ranges, table_ranges
from openbook.types import Answer, Citation

_MOST_CHARS = 30_000  # Slack cuts a message at 40,000, and the sources come last
_MENTION = re.compile(r"<[@!][^>]*>")
_LINK = re.compile(r"<#?([^|>]*)(?:\|([^>]*))?>")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\s]*)\)")
_BOLD = re.compile(r"(?<![\w/])\*\*(?=\S)([^\n]+?)(?<=\S)\*\*(?![\w/])|^#{1,6} +(.+)", re.MULTILINE)
_FENCE_LANGUAGE = re.compile(r"\A(?:```|~~~)[^\n]*")


def question_in(text: str) -> str:
    """A message without its mentions, and with each link as its label."""
    return html.unescape(_LINK.sub(lambda link: link[2] or link[1], _MENTION.sub("", text))).strip()


def message_for(answer: Answer) -> str:
    """The answer with its sources, or the refusal with the closest text."""
    parts = [_converted(answer.text[:_MOST_CHARS])]
    if answer.closest:
        parts += [f"The closest text, from {_source(answer.closest)}:", _converted(answer.closest.quote)]
    by_number = {citation.number: citation for citation in reversed(answer.citations)}
    parts.append("\n".join(f"[{number}] {_source(by_number[number])}" for number in sorted(by_number)))
    return "\n\n".join(filter(None, parts))


def _converted(markdown: str) -> str:
    """Slack has no tables, so those are set as code."""
    tables = table_ranges(markdown)
    pieces, copied = [], 0
    for start, end in sorted([*tables, *code_ranges(markdown)]):
        if start >= copied:
            verbatim = _escaped(markdown[start:end])
            is_table = (start, end) in tables
            code = f"```\n{verbatim.replace('**', '')}\n```" if is_table else _FENCE_LANGUAGE.sub("```", verbatim)
            pieces += [_prose(markdown[copied:start]), code]
            copied = end
    return "".join([*pieces, _prose(markdown[copied:])])


def _prose(markdown: str) -> str:
    text = _BOLD.sub(lambda bold: f"*{bold[1] or bold[2]}*", _escaped(markdown))
    return _MARKDOWN_LINK.sub(lambda link: _link(link[1], html.unescape(link[2])), text)


def _source(citation: Citation) -> str:
    label = _escaped(" ".join((citation.title or citation.doc_id).split()))
    return _link(label, citation.url or "") + (f", page {citation.page}" if citation.page else "")


def _link(escaped_label: str, url: str) -> str:
    if not url.startswith(("https://", "http://")):
        return escaped_label
    return f"<{_escaped(quote(url, safe='%/:?#[]@!$&()*+,;='))}|{escaped_label}>"


def _escaped(text: str) -> str:
    """With these three escaped, no document can ping a channel or hide a link."""
    return html.escape(text, quote=False)
