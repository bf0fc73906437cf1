"""Prepares LaTeX for pylatexenc, which knows nothing of the commands that change how TeX reads what follows."""

import re

LISTING = "\ufdd8"
"""It stands on both sides of the index of a piece of code that was taken out."""
BREATHER = "{\ufdd9}"
"""Put into long text, since pylatexenc takes time by the square of a text's length."""

_UNPARSED = re.compile(
    r"\\begin\{(?P<environment>[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture|filecontents\*?)\}"
    r"(?:\[[^\]]{0,500}\])?(?:\{(?P<language>[\w+#.-]*)\})?(?P<code>.*?)(?:\\end\{(?P=environment)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<edge>[^\w\s{\[])(?P<inline>[^\n]{0,1000}?)(?P=edge)"
    r"|(?P<link>\\(?:url|href)\{)(?P<address>[^{}\n]*)"
    r"|(?P<unseen>\\iffalse\b.*?(?:\\(?:fi|else)\b|\Z)|\\cmidrule(?:\[[^\]]{0,20}\])?(?:\(\w*\))?\{[^{}]*\}"
    r"|\\endfirsthead\b.{0,5000}?\\endhead\b(?:.{0,3000}?\\end(?:last)?foot\b){0,2}|%[^\n]*+(?:\n[ \t]*+(?!\n))?)"
    r"|\\[gex]?def\s*(?P<defined>\\[a-zA-Z]+)(?P<parameters>(?:#\d)*)(?=\{)"
    r"|\\[^a-zA-Z]",
    re.DOTALL,
)
_LONG_TEXT = re.compile(r"[^\\{}$&\[\]]{2000}(?<![-`'\n])")


def prepared(source: str, listings: list[tuple[str | None, str]]) -> str:
    """The source without comments. Its code goes into `listings`, with a language, or None if it is in a sentence."""

    def replaced(found: re.Match[str]) -> str:
        if found["unseen"] or (found["environment"] or "").startswith(("comment", "tikz", "file")):
            return ""
        if found["defined"]:
            return rf"\renewcommand{{{found['defined']}}}[{found['parameters'].count('#')}]"
        code = found["code"] or found["inline"] or found["address"]
        if not code:
            return found[0]
        listings.append((found["language"] or "" if found["environment"] else None, code))
        return f"{found['link'] or ''}{LISTING}{len(listings) - 1}{LISTING}"

    return _LONG_TEXT.sub(lambda text: text[0] + BREATHER, _UNPARSED.sub(replaced, source))
