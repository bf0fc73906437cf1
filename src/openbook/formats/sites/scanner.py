"""Goes through a page once, from left to right, so that a mark in code and code in a comment are both left alone."""

import re
from collections.abc import Mapping
from textwrap import dedent

from openbook.formats import limits
from openbook.formats.markup import STRUCK_OUT, fenced
from openbook.formats.options import ReadOptions
from openbook.formats.panels import labelled, tab
from openbook.formats.raised import LEVEL, RAISE, with_raised_text_apart
from openbook.formats.sites import directives, templates
from openbook.formats.sites.arguments import Arguments
from openbook.formats.sites.directives import Directive
from openbook.formats.sites.nesting import Opening, Page, opening, written

_UNCLOSED = r"\Z"  # a mark that is never closed takes the rest, which then stays as written and is not searched again
_ATTRIBUTES = r"""(?:[^<>{}"']|"[^"]{0,1000}+"|'[^']{0,1000}+'|\{(?:[^{}]|\{[^{}]{0,1000}+\}){0,2000}+\}){0,2000}+"""
_LINE_MARKS = {
    "fence": r"(?P<lead>[ \t>]*+(?:(?:[-*+]|\d{1,3}[.)]) +)?)(?P<ticks>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>[^\n]*+)"
    r"(?P<code>(?:\n(?![ \t>]*+(?P=ticks)[`~]*+[ \t]*$)[^\n]*+)*+)(?:\n[^\n]*+)?",
    "colons": r"(?P<colons_indent>[ \t]*+):{3,}+(?P<head>[^\n]*+)(?P<options>(?:\n[ \t]*+:[\w-]+:[^\n]*+)*+)",
    "indented": r"""(?P<indent>[ \t]*+)(?:(?P<is_tab>===[+!]?) +(?=")|(?:!!!|\?\?\?\+?) +(?P<type>[\w-]+)[\w -]*+)"""
    r"""(?:"(?P<title>[^\n]*)")?[ \t]*+$(?P<content>(?:\n++(?P=indent)(?: {2}|\t)[^\n]*+)*+)""",
    "module": r"""(?:import\s(?:[\w\s{},*]{1,500}?\sfrom\s+)?["'][^"'\n]+["'];?[ \t]*$"""
    r"|export (?:const|let|default|function) [^\n]*[={(;][^\n]*(?:\n[^\n]+)*+)",
    "unseen_line": r"""\[(?://|comment|_)\]: *(?:#|<>)[^\n]*|\([\w:.-]+\)=[ \t]*$""",
    "percent": r"%(?: [^\n]*|$)",
}
_INLINE_MARKS = {
    "role": r"\{(?P<role_name>[a-z][\w:-]{0,30})\}`(?P<role_text>[^`]{1,500})`",
    "kept": r"\\[<{~`]|(?P<run>`++)(?:(?:[^\n]|\n(?!\n)){1,1000}?(?<!`)(?P=run)(?!`))?",
    "comment": rf"<!--.*?(?:-->|{_UNCLOSED})|\{{ ?/\*.*?(?:\*/ ?\}}|{_UNCLOSED})|\{{# .*?(?:#\}}|{_UNCLOSED})"
    rf"|\{{\{{-? ?/\*.*?(?:\*/ ?-?\}}\}}|{_UNCLOSED})|\{{::comment\}}.*?(?:\{{:/(?:comment)?\}}|{_UNCLOSED})",
    "raw": rf"\{{%-? *raw *-?%\}}(?P<verbatim>.*?)(?:\{{%-? *endraw *-?%\}}|{_UNCLOSED})",
    "highlight": r"\{(?:%-?|\{[<%]) *highlight +\"?(?P<language>[\w+#-]*)[^{}\n]*\}\}?(?P<listing>.*?)"
    rf"(?:\{{(?:%-?|\{{[<%]) *(?:end|/ ?)highlight[^{{}}\n]*\}}\}}?|{_UNCLOSED})",
    "tag": r"\{(?:%-?|\{[<%])\s*+(?P<slash>/ ?)?(?P<name>#|[\w./-]++)(?P<source>(?:[^{}]|\{\{[^{}]*+\}\}){0,2000}?)"
    r"(?:-?%\}\}?|>\}\})",
    "variable": r"\{\{-?(?P<expression>[^{}\n]{1,200}?)-?\}\}|\{(?P<front>frontMatter\.\w+)\}",
    "component": rf"<(?P<end>/)?(?P<component_name>[A-Z][a-z][\w.]*+)(?P<attributes>(?:\s{_ATTRIBUTES})?/?)>",
    "attribute_list": r"\{: ?[.#a-z][^{}\n]{0,200}\}",
    "heading_id": r"\{#[\w.:-]{1,200}(?: [^{}\n]{0,200})?\}(?=[ \t]*$)",
    "struck": r"(?<!~)~~(?![\s~])(?:[^~\n]|\n(?!\n)|~(?!~)){1,2000}+(?<!\s)~~(?!~)"
    r"|<(?P<striker>s|del|strike)>.{0,2000}?</(?P=striker)>",
    "soft_hyphen": r"&shy;",
    "raised": r"<sup>(?P<mark>[^<>\n]{1,20})</sup>",
}


def _any_of(marks: Mapping[str, str]) -> str:
    return "|".join(f"(?P<{name}>{pattern})" for name, pattern in marks.items())


_MARK = re.compile(rf"^(?:{_any_of(_LINE_MARKS)})|(?=[\\`<{{~&])(?:{_any_of(_INLINE_MARKS)})", re.MULTILINE | re.DOTALL)
_CLOSING = re.compile(r"</([A-Z][\w.]*)>|\{%-? *end_?([\w-]+)|\{\{[<%] */ ?([\w./-]+)")
_COMMENT_ENDS = ("-->", "}")
_MYST = re.compile(r"^[ \t]*(?:```+|:::+)\{[a-z-]{2,}\}|^\([\w:.-]+\)=$|\{[a-z]+\}`", re.MULTILINE)
_COMPUTED_CHUNKS = re.compile(r"r|python|julia|bash|sh|sql|ojs|js|stan|rcpp")  # of R Markdown and Quarto
_INDENTED_CODE = re.compile(r"(?:\A|^(?![ \t]|[-*+] |\d+[.)] )[^\n]+\n\n+)((?:(?: {4}|\t)[^\n]*+\n*+)++)", re.MULTILINE)
_MOST_NAMED = 5


class Scanner:
    def __init__(self, text: str, variables: Mapping[str, object], options: ReadOptions) -> None:
        self._variables, self._options = variables, options
        self._closed = {name for names in _CLOSING.findall(text) for name in names}
        self._is_myst = _MYST.search(text) is not None
        self._has_components = re.search(r"<[A-Z][a-z]", text) is not None
        self._included: dict[str, None] = {}
        self._has_struck_text = False
        self._tab_labels: dict[str, str] = {}
        self._depth = 0

    def warnings(self) -> list[str]:
        names = ", ".join([*self._included][:_MOST_NAMED]) + " and others" * (len(self._included) > _MOST_NAMED)
        included = [f"What it includes from elsewhere was not read: {names}."] if names else []
        return included + [STRUCK_OUT] * self._has_struck_text

    def rewrite(self, text: str) -> str:
        self._depth += 1
        page, position = Page(), 0
        code = [found.span(1) for found in _INDENTED_CODE.finditer(text)][::-1]
        while mark := _MARK.search(text, position):
            while code and code[-1][1] <= mark.start():
                code.pop()
            is_code = bool(code) and code[-1][0] <= mark.start() and not page.depth and not mark["fence"]
            end = code[-1][1] if is_code else mark.end()
            page.add(text[position : end if is_code else mark.start()])
            if not is_code and not getattr(self, f"_{mark.lastgroup}")(mark, page):
                page.add(mark[0])
            position = end
            limits.check(self._depth + page.depth, "max_nesting", self._options)
        page.add(text[position:])
        self._depth -= 1
        return with_raised_text_apart(page.text()) if "<sup>" in text or "{sup" in text else page.text()

    # Each method below takes the mark of its name, and returns False to leave it as written.

    def _fence(self, mark: re.Match[str], page: Page) -> bool:
        info, code = mark["info"].strip(), mark["code"][1:]
        if mark["lead"].strip():
            return False
        if re.match(r"\{[a-z][\w:-]*\}", info) and not _COMPUTED_CHUNKS.fullmatch(info[1 : info.index("}")]):
            block = self._directive(Directive.of(info, code))
        elif label := directives.code_label(info, is_in_group=page.is_in_code_group):
            listing = fenced(dedent(code), info.split()[0])
            block = tab(label, listing) if page.is_in_code_group else labelled(label, listing)
        else:
            return False
        page.add(mark["lead"])
        page.add_block(block)
        return True

    def _directive(self, directive: Directive) -> str:
        name, argument, options, body = directive
        if name in directives.INCLUDES:
            self._included[argument] = None
            return ""
        if name == "eval-rst":
            from openbook.formats.rest import markdown_of  # docutils is slow to load

            return markdown_of(body)
        if name in directives.CODE:
            language, _, label = argument.partition(" ")
            listing = fenced(body.strip("\n"), language)
            return (
                tab(label or language, listing) if name == "code-tab" else labelled(options.get("caption", ""), listing)
            )
        if name == "list-table":
            return labelled(argument, directives.list_table(self.rewrite(body)))
        return written(directive.opened, self.rewrite(body))

    def _colons(self, mark: re.Match[str], page: Page) -> bool:
        if not mark["head"].strip():
            return page.close(":::")
        directive = Directive.of(mark["head"], mark["options"].lstrip("\n"))
        if not directive.name:
            return False
        page.add(mark["colons_indent"])
        if directive.name in directives.INCLUDES:
            self._included[directive.argument] = None
        is_code = directive.name in directives.CODE
        page.open((Opening("", "code", directive.argument) if is_code else directive.opened)._replace(name=":::"))
        return True

    def _indented(self, mark: re.Match[str], page: Page) -> bool:
        opened = opening("", "tab" if mark["is_tab"] else "admonition", mark["title"] or "", mark["type"] or "")
        page.add(mark["indent"])
        page.add_block(written(opened, self.rewrite(dedent(mark["content"]))))
        return True

    def _module(self, mark: re.Match[str], page: Page) -> bool:
        return (self._has_components or "frontMatter" in mark[0] or "'@" in mark[0]) and self._dropped(page)

    def _unseen_line(self, mark: re.Match[str], page: Page) -> bool:
        return self._dropped(page)

    def _percent(self, mark: re.Match[str], page: Page) -> bool:
        return self._is_myst and self._dropped(page)

    def _role(self, mark: re.Match[str], page: Page) -> bool:
        name, text = mark["role_name"], mark["role_text"]
        if name in ("sup", "superscript"):
            page.add(f"{RAISE}{text}{LEVEL}")
        elif name in ("del", "strike"):
            return self._struck(mark, page)
        else:
            page.add(re.sub(r"\s+<[^<>]*>$", "", text).lstrip("~!"))
        return True

    def _kept(self, mark: re.Match[str], page: Page) -> bool:
        return False

    def _comment(self, mark: re.Match[str], page: Page) -> bool:
        return mark[0].endswith(_COMMENT_ENDS) and self._dropped(page)

    def _raw(self, mark: re.Match[str], page: Page) -> bool:
        page.drop()
        page.add(mark["verbatim"])
        return self._dropped(page)

    def _highlight(self, mark: re.Match[str], page: Page) -> bool:
        page.add_block(fenced(dedent(mark["listing"]).strip("\n").rstrip(), mark["language"]))
        return True

    def _tag(self, mark: re.Match[str], page: Page) -> bool:
        name, source = mark["name"], mark["source"]
        words = templates.condition(name, source)
        if words is None and (mark["slash"] or name.startswith("end")):
            return page.close(name if mark["slash"] else name[3:].lstrip("_")) or self._dropped(page)
        if words is None and name in self._closed and not source.endswith("/"):
            page.open(templates.container(name, source))
            return True
        if file := templates.included_file(name, source):
            self._included[file] = None
            words = Arguments.of(source).shown
        if words is None:
            words = "" if name == "#" else templates.lone_tag(name, source, self._variables)
        page.add(words)
        return bool(words) or self._dropped(page)

    def _variable(self, mark: re.Match[str], page: Page) -> bool:
        words = templates.variable(mark["expression"] or mark["front"], self._variables)
        page.add(words or "")
        return words is not None

    def _component(self, mark: re.Match[str], page: Page) -> bool:
        name, arguments = mark["component_name"], Arguments.of(mark["attributes"])
        if mark["end"]:
            return page.close(name)
        if mark["attributes"].endswith("/"):
            page.add(arguments.shown)
            return bool(arguments.shown) or self._dropped(page)
        if name not in self._closed:  # a placeholder, such as <Your name>
            return False
        if name == "Tabs":  # Docusaurus once listed the labels here
            entries = map(Arguments.of, re.findall(r"\{([^{}]*)\}", mark["attributes"]))
            self._tab_labels = {entry.variant: entry.label for entry in entries if entry.variant}
            page.open(Opening(name, "group"))
        elif name == "CodeBlock":
            page.open(Opening(name, "code", arguments.first("language")))
        else:
            label = arguments.label or arguments.first("path") or self._tab_labels.get(arguments.first("value"), "")
            page.open(opening(name, name, label, arguments.variant))
        return True

    def _heading_id(self, mark: re.Match[str], page: Page) -> bool:
        return mark.string.startswith("#", mark.string.rfind("\n", 0, mark.start()) + 1)

    def _attribute_list(self, mark: re.Match[str], page: Page) -> bool:
        return self._dropped(page)

    def _struck(self, mark: re.Match[str], page: Page) -> bool:
        self._has_struck_text = True
        return self._dropped(page)

    def _soft_hyphen(self, mark: re.Match[str], page: Page) -> bool:
        return True

    def _raised(self, mark: re.Match[str], page: Page) -> bool:
        page.add(f"{RAISE}{mark['mark']}{LEVEL}")
        return True

    @staticmethod
    def _dropped(page: Page) -> bool:
        page.drop()
        return True
