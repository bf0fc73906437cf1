"""Writes pylatexenc's nodes as HTML."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from typing import Any

from pylatexenc import latexwalker as nodes
from pylatexenc.latex2text import LatexNodes2Text

from openbook.errors import ReadError
from openbook.formats import heartbeat, limits
from openbook.formats.latex import commands
from openbook.formats.latex.source import BREATHER, LISTING, prepared
from openbook.formats.options import ReadOptions

_Node = Any
_LISTING = re.compile(rf"{LISTING}(\d+){LISTING}")
_SCRIPT_MARK = re.compile(r"\^(?:\{([^{}\\]*)\}|(\w))")
_PLAIN_MATH = re.compile(
    r"(?:[^\\{}]|\\[a-zA-Z]++(?!\{)|\\\W|(?<=[\^_])\{[-\w]*\}|\{,\}|\\(?:text|mathrm)\{[^{}]*\})*+"
)
_BLANK_LINE = re.compile(r"\n[ \t]*\n\s*")
_BREAKS = {"\\": "<br>", "newline": "<br>", "par": "<br><br>", "and": " and ", "today": "", "-": "", "item": "<br>"}
_WRAPPERS = {
    "textsuperscript": "<sup>{}</sup>",
    "textsubscript": "<sub>{}</sub>",
    "enquote": "“{}”",
    "caption": "<p>{}</p>",
}
_WRAPPERS |= dict.fromkeys(commands.STRUCK, "<s>{}</s>")
_FRONT = {"title": "<h1>{}</h1>"}
_LABELLED = ("abstract", "theorem", "lemma", "definition", "proof", "remark", "note", "warning", "example")
_ROW_ENDS = ("\\", "tabularnewline")
_MOST_EXPANSION = 50  # times the size of the file
_DEEPEST_EXPANSION = 20


class Writer:
    def __init__(self, source: str, options: ReadOptions) -> None:
        self.included: dict[str, None] = {}
        self.unknown: dict[str, None] = {}
        self.front: dict[str, str] = {}
        """The HTML of its title, author and date."""
        self._options = options
        self._listings: list[tuple[str | None, str]] = []
        self._source = prepared(source, self._listings)
        self._context = commands.context_for(self._source)
        self._symbols = LatexNodes2Text()
        self._definitions: dict[str, commands.Definition] = {}
        self._expansions = 0
        self._room = _MOST_EXPANSION * len(source) + 10_000
        self._notes: list[str] = []
        self._ranks = [name for name in commands.HEADINGS if re.search(rf"\\{name}\b", self._source)]

    def document(self) -> str:
        parsed = self._parsed(self._source)
        start = next((at for at, node in enumerate(parsed) if getattr(node, "environmentname", "") == "document"), None)
        if start is not None:
            self._html(parsed[:start])  # for its definitions and title alone
            self.unknown.clear()
            parsed = parsed[start].nodelist
        body = self._html(parsed)
        front = "".join(_FRONT.get(name, "<p>{}</p>").format(self.front.get(name, "")) for name in commands.FRONT)
        notes = "".join(f"<p>[^{number}]: {text}</p>" for number, text in enumerate(self._notes, 1))
        return _LISTING.sub(self._listing, front + body + notes).replace(BREATHER[1], "")

    def _parsed(self, source: str) -> list[_Node]:
        found: list[_Node] = nodes.LatexWalker(source, self._context, tolerant_parsing=True).get_latex_nodes()[0]
        return found

    def _listing(self, mark: re.Match[str]) -> str:
        language, code = self._listings[int(mark[1])]
        return escape(code) if language is None else f'<pre class="language-{language}">{escape(code)}</pre>'

    def _html(self, children: Iterable[_Node]) -> str:
        return "".join(map(self._node, children))

    def _node(self, node: _Node) -> str:
        if isinstance(node, nodes.LatexCharsNode):
            return _BLANK_LINE.sub("<br><br>", escape(node.chars))
        if isinstance(node, nodes.LatexGroupNode):
            return self._html(node.nodelist)
        if isinstance(node, nodes.LatexMacroNode):
            return self._command(node)
        if isinstance(node, nodes.LatexEnvironmentNode):
            return self._environment(node)
        if isinstance(node, nodes.LatexMathNode):
            return self._math(node)
        return escape(self._symbols.node_to_text(node)) if node else ""

    def _command(self, node: _Node) -> str:
        name, arguments = node.macroname, _arguments(node)
        last = arguments[-1] if arguments else None
        if name in self._definitions:
            return self._expanded(name, arguments)
        if name in _BREAKS or name in commands.UNSEEN:
            return _BREAKS.get(name, "")
        if name in commands.SHOWS_LAST or name in _WRAPPERS:
            return _WRAPPERS.get(name, "{}").format(self._node(last))
        if name in commands.HEADINGS:
            heartbeat.beat()
            level = min(self._ranks.index(name) + 2 if name in self._ranks else 2, 6)
            return f"<h{level}>{self._node(last)}</h{level}>"
        if name in commands.REFERENCES:
            return f"[{escape(_source_of(last))}]"
        if name in ("footnote", "thanks"):
            self._notes.append(self._node(last))
            return f"[^{len(self._notes)}]"
        if name in ("SI", "qty", "si", "unit"):
            return " ".join(escape(_source_of(argument).replace("\\", " ").strip()) for argument in arguments[-2:])
        if name == "replaced":
            return "".join(map(self._node, arguments[1:2])) + f"<s>{self._node(last)}</s>"
        if self._is_noted(name, arguments):
            return ""
        return self._symbol(node) or self._html(arguments[-1:])

    def _symbol(self, node: _Node) -> str:
        """The text of a command for a sign or an accent."""
        name = node.macroname
        text = commands.SIGNS.get(name) or self._symbols.node_to_text(node)
        is_known = text or self._symbols.latex_context.get_macro_spec(name) or commands.LAYOUT.fullmatch(name)
        if not is_known and not _has_argument(node):
            self.unknown[f"\\{name}"] = None
        return escape(text) + (node.macro_post_space if text and node.parsing_state.in_math_mode else "")

    def _is_noted(self, name: str, arguments: list[_Node]) -> bool:
        """Takes in a command that shows nothing where it stands."""
        last = arguments[-1] if arguments else None
        if name in commands.FRONT:
            self.front[name] = self._node(last)
        elif name in commands.INCLUDES:
            self.included[_source_of(last)] = None
        elif name not in commands.DEFINITIONS:
            return False
        elif arguments and commands.is_own(name, defined := _source_of(arguments[1]).strip("\\ ")):
            self._definitions[defined] = commands.Definition(_source_of(last), _source_of(arguments[3]))
        return True

    def _expanded(self, name: str, arguments: list[_Node]) -> str:
        body, default = self._definitions[name]
        values = {str(at): _source_of(argument) if argument else default for at, argument in enumerate(arguments, 1)}
        source = re.sub(r"#(\d)", lambda parameter: values.get(parameter[1], ""), body)
        self._room -= len(source) + 1
        if self._room < 0 or self._expansions > _DEEPEST_EXPANSION:
            raise ReadError(f"has a command, \\{name}, that expands without end. Index its PDF instead.")
        self._expansions += 1
        html = self._html(self._parsed(source.replace(r"\xspace", " ")))
        self._expansions -= 1
        return html

    def _environment(self, node: _Node) -> str:
        name = node.environmentname
        if name in commands.TABLES:
            return f"<table>{''.join(self._rows(node.nodelist))}</table>"
        if name in commands.LISTS:
            return f"<{commands.LISTS[name]}>{''.join(map(self._item, node.nodelist))}</{commands.LISTS[name]}>"
        if getattr(self._context.get_environment_spec(name), "is_math_mode", False):
            formula = re.sub(
                r"\\label\{[^{}]*\}", "", "".join(child.latex_verbatim() for child in node.nodelist if child)
            )
            return f"<p>$${escape(formula.strip())}$$</p>"
        children = node.nodelist
        if name in ("frame", "block") and children and isinstance(children[0], nodes.LatexGroupNode):
            return f"<h3>{self._node(children[0])}</h3><div>{self._html(children[1:])}</div>"
        label = f"{name.capitalize()}: " if name in _LABELLED else ""
        return f"<div>{label}{self._html(children).removeprefix('<br><br>')}</div>"

    def _item(self, node: _Node) -> str:
        if getattr(node, "macroname", "") not in ("item", "bibitem"):
            return self._node(node)
        label = self._html(_arguments(node)[-1:]).strip()
        return f"<li>{label}{':' * label[-1:].isalnum()} "

    def _rows(self, children: list[_Node]) -> Iterator[str]:
        """A table's rows. LaTeX leaves an empty cell under one that spans rows, which gets its text."""
        spanning: dict[int, tuple[int, str]] = {}
        for number, row in enumerate(_split(children, lambda node: getattr(node, "macroname", "") in _ROW_ENDS)):
            cells, column = [], 0
            for cell in _split(row, lambda node: getattr(node, "specials_chars", "") == "&"):
                text, (width, height) = self._html(cell).strip(), _spans(cell)
                end, above = spanning.get(column, (0, ""))
                if height > 1:
                    spanning[column] = number + height, text
                cells.append(f'<td colspan="{width}">{text or above * (number < end)}')
                column += width
            limits.check(number * column, "max_cells", self._options)
            yield f"<tr>{''.join(cells)}"

    def _math(self, node: _Node) -> str:
        """Figures and symbols become text. A formula with a structure, such as a fraction, stays as written."""
        source = node.latex_verbatim()[len(node.delimiters[0]) :].removesuffix(node.delimiters[1]).strip()
        if mark := _SCRIPT_MARK.fullmatch(source):
            return f"<sup>{escape(mark[1] or mark[2] or '')}</sup>"
        if _PLAIN_MATH.fullmatch(source) and not re.search(r"\\(?:[dt]?frac|sqrt|over|choose)", source):
            text = self._html(node.nodelist).strip()
        else:
            text = escape(f"${source}$")
        return f"<p>{text}</p>" if node.displaytype == "display" else text


def _arguments(node: _Node) -> list[_Node]:
    return list(node.nodeargd.argnlist) if node.nodeargd else []


def _has_argument(node: _Node) -> bool:
    """Whether words in braces follow a command. They are read, even if the command is not known."""
    following: str = node.parsing_state.s[node.pos + node.len : node.pos + node.len + 2]
    return any(_arguments(node)) or (following[:1] in ("{", "[") and following != "{}")


def _source_of(argument: _Node) -> str:
    if argument is None:
        return ""
    source: str = argument.latex_verbatim()
    return source[1:-1] if isinstance(argument, nodes.LatexGroupNode) else source


def _split(children: list[_Node], is_edge: Callable[[_Node], bool]) -> list[list[_Node]]:
    parts: list[list[_Node]] = [[]]
    for node in children:
        if is_edge(node):
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def _spans(cell: list[_Node]) -> tuple[int, int]:
    """How many columns and rows a cell covers."""
    source = "".join(node.latex_verbatim() for node in cell if node)
    counts = (re.search(rf"\\{name}\s*(?:\[\w\])?\{{(\d{{1,3}})\}}", source) for name in ("multicolumn", "multirow"))
    width, height = (int(count[1]) if count else 1 for count in counts)
    return width, height
