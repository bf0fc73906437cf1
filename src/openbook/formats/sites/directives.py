"""Says what a fenced directive stands for: those of MyST, Docusaurus, VitePress and Quarto."""

import re
from textwrap import dedent
from typing import NamedTuple

from openbook.formats.markup import pipe_table
from openbook.formats.sites.arguments import Arguments
from openbook.formats.sites.nesting import Opening, opening

CODE = ("code", "code-block", "code-cell", "sourcecode", "code-tab", "math", "mermaid", "csv-table")
INCLUDES = ("include", "literalinclude")
_UNSHOWN = ("toctree", "tableofcontents", "contents", "index", "bibliography", "raw", "meta", "comment", "todo")
_PICTURES = ("image", "figure")
_NO_LABEL = ("grid", "tab-set", "tabs", "div", "container", "only", "margin")
_HEAD = re.compile(r"\s*\{?\.?(?P<name>[\w:-]*)(?P<attributes>[^{}]*\})?\s*(?P<argument>.*)", re.DOTALL)
_OPTIONS = re.compile(r"(?:[ \t]*:[\w-]+:.*\n?)+|[ \t]*---\n(?:.*\n)*?[ \t]*---\n?")
_OPTION = re.compile(r"^[ \t]*:?([\w-]+): *(.*)", re.MULTILINE)
_TITLE = re.compile(r"""\b(?:title|filename|tab|label)=["']([^"']+)|\[([^\]]+)\]""")


class Directive(NamedTuple):
    name: str
    argument: str
    options: dict[str, str]
    body: str

    @classmethod
    def of(cls, head: str, body: str) -> "Directive":
        """`head` is what follows the fence, such as `{note} Title`, `tip[Title]` or `{.callout-note title="Title"}`."""
        parts = _HEAD.match(head)
        assert parts
        options = Arguments.of(parts["attributes"] or "").named
        if block := _OPTIONS.match(body):
            options, body = options | dict(_OPTION.findall(block[0])), body[block.end() :]
        return cls(parts["name"].lower(), parts["argument"].strip().strip('[]"'), options, dedent(body))

    @property
    def opened(self) -> Opening:
        if self.name in _UNSHOWN:
            return Opening("", "hidden")
        if self.name in _PICTURES or self.name in _NO_LABEL:
            return Opening("", "group")
        return opening("", self.name, self.argument or self.options.get("title", ""), self.options.get("class", ""))


def code_label(info: str, *, is_in_group: bool) -> str:
    """The title in a code fence's opening line. In a group of tabs, any words after the language are one."""
    language, _, rest = info.strip().partition(" ")
    if title := _TITLE.search(rest):
        return title[1] or title[2]
    return (re.sub(r"\{.*\}|\S+=\S+", "", rest).strip() or language) if is_in_group else ""


def list_table(body: str) -> str:
    """A table that is written as a list of rows, each a list of cells."""
    rows = re.split(r"^[*-] +(?=[*-] )", body, flags=re.MULTILINE)[1:]
    cells = [[" ".join(cell.split()) for cell in re.split(r"^ {0,4}[*-](?: |$)", row, flags=re.M)[1:]] for row in rows]
    return pipe_table(cells) if cells else body
