"""The arguments of LaTeX's commands and environments, and those that a document defines for itself.

In a list of arguments, `{` is a required one, `[` an optional one and `*` a star.
"""

import re
from typing import Any, NamedTuple

from pylatexenc.latexwalker import get_default_latex_context_db
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

HEADINGS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph", "frametitle")
FRONT = ("title", "subtitle", "author", "date")
INCLUDES = ("input", "include", "subfile", "lstinputlisting", "verbatiminput", "includepdf")
REFERENCES = ("ref", "eqref", "autoref", "cref", "Cref", "pageref", "cite", "citep", "citet", "parencite", "textcite")
STRUCK = ("sout", "st", "xout", "cancel", "deleted")
LISTS = {"itemize": "ul", "description": "ul", "enumerate": "ol", "thebibliography": "ul", "compactitem": "ul"}
TABLES = {"tabular": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{", "longtable": "[{", "tblr": "[{"}
SIGNS = {"pounds": "£", "euro": "€", "EUR": "€", "S": "§", "P": "¶", "LaTeX": "LaTeX", "TeX": "TeX", "degree": "°"}
LAYOUT = re.compile(
    r"(?i:tiny|small|large|huge)|\w*(?:size|series|shape|family|skip|page|break|indent|fill?|matter|width|height|style)"
    r"|ragged\w+|listof\w+|print\w+|[bi][ft]|em|sc|tt|rm|sf|left|right|relax|protect|appendix|pause|sloppy|selectfont"
    r"|end\w+|\W"
)
"""The commands that only change how text looks, so that nothing is lost with them."""
DEFINITIONS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")


def _each(names: str | tuple[str, ...], arguments: str) -> dict[str, str]:
    return dict.fromkeys(names.split() if isinstance(names, str) else names, arguments)


UNSEEN = {
    **_each("label index pagestyle thispagestyle pagenumbering bibliographystyle bibliography nocite phantom", "{"),
    **_each("cline hhline vspace hspace geometry hypersetup graphicspath lstset linespread usetheme noalign", "*{"),
    **_each(
        "documentclass usepackage includegraphics rowcolor cellcolor color todo captionsetup addbibresource", "*[{"
    ),
    **_each("setlength addtolength setcounter addtocounter fontsize rule markboth", "[{{"),
    **_each("toprule midrule bottomrule addlinespace", "["),
    **_each("addcontentsline definecolor", "{{{"),
    **_each("hline maketitle tableofcontents centering endhead", ""),
    "newenvironment": "*{[[{{",
    "renewenvironment": "*{[[{{",
    "newtheorem": "*{[{[",
}
SHOWS_LAST = {
    **_each("emph textbf textit texttt textsc textsf textrm textsl textup textnormal text underline uline hl", "{"),
    **_each("mbox fbox centerline url nolinkurl path alert", "{"),
    **_each("makecell thead shortstack added num", "[{"),
    **_each("textcolor colorbox raisebox rotatebox scalebox parbox hyperlink", "[{{"),
    **_each("resizebox multicolumn", "*{{{"),
    "multirow": "[{[{[{",
    "href": "{{",
    "hyperref": "[{",
}
_ARGUMENTS = {
    **UNSEEN,
    **SHOWS_LAST,
    **_each((*HEADINGS, *FRONT, *INCLUDES, *STRUCK, "caption", "footnote", "thanks", "bibitem"), "*[{"),
    **_each(REFERENCES, "*[[{"),
    **_each("textsuperscript textsubscript enquote si unit", "{"),
    **_each("SI qty replaced", "[{{"),
    **_each(DEFINITIONS, "*{[[{"),
}
_ENVIRONMENTS = TABLES | _each(tuple(LISTS), "[") | _each("thebibliography multicols spacing", "{")
_ENVIRONMENTS |= {"minipage": "[[[{", "subfigure": "[{", "wrapfigure": "[{[{", "frame": "[", "adjustbox": "{"}
_DEFINITION = re.compile(rf"\\({'|'.join(DEFINITIONS)})\*?\s*\{{?\\(\w+)\}}?\s*(?:\[(\d)\]\s*(\[)?)?")


class Definition(NamedTuple):
    body: str
    default: str
    """For its first argument, if that is optional."""


def context_for(source: str) -> Any:
    """What pylatexenc needs to know of the commands in this document."""
    own = {
        name: "[" * bool(optional) + "{" * (int(count or 0) - bool(optional))
        for command, name, count, optional in _DEFINITION.findall(source)
        if is_own(command, name)
    }
    context = get_default_latex_context_db()
    context.add_context_category(
        "openbook",
        macros=[MacroSpec(name, arguments) for name, arguments in (_ARGUMENTS | own).items()],
        environments=[EnvironmentSpec(name, arguments) for name, arguments in _ENVIRONMENTS.items()],
        prepend=True,
    )
    return context


def is_own(command: str, name: str) -> bool:
    """Whether a definition makes a command of the document's own. One that restyles a usual command does not."""
    return command == "newcommand" or name not in _ARGUMENTS
