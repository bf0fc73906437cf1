"""Rewrites AsciiDoc's marks within a line."""

import re
from html import unescape

from openbook.formats.raised import LEVEL, LOWER, RAISE, with_raised_text_apart

_MARK = re.compile(
    r"`\+?(?P<code>[^`\n]{1,500}?)\+?`(?!['\"]\B)"
    r"|(?<![\w+])\+{1,3}(?P<literal>[^\s+](?:[^+\n]{0,500}[^\s+])?)\+{1,3}(?![\w+])"
    r"|\[\.?(?:line-through|strike|del)\](?P<edge>##?|\*|_)(?P<struck>.{1,2000}?)(?P=edge) ?"
    r"|(?P<macro>footnote|\b(?:link|xref|mailto|image|icon|kbd|btn|menu|pass|stem|latexmath|anchor|https?)):"
    r"(?P<target>[^\s\[]{0,1000}+)\[(?P<text>(?:[^\[\]]|\[[^\[\]]{0,300}\]){0,2000}+)\]"
    r"|<<(?P<id>[^<>,]{1,200})(?:, ?(?P<label>[^<>]{1,300}))?>>"
    r"|(?P<address>\bhttps?://\S++)"
    r"|\[\[[\w:.,\s-]{1,200}\]\]|\(\(\(.{1,200}?\)\)\)"
    r"|(?:\[[.#]?[\w .#-]{1,60}\])?(?:(?P<double>\*\*|__|##)(?P<within>\S.{0,1000}?)(?P=double)"
    r"|(?<![\w*#])(?P<single>[*_#])(?P<words>[^\s*_#](?:.{0,1000}?\S)??)(?P=single)(?!\w))"
    r"|\^(?P<raised>[^\s^]{1,30})\^|~(?P<lowered>[^\s~]{1,30})~|(?P<entity>&#?\w{2,8};)",
    re.DOTALL,
)
_CURLY_QUOTES = re.compile(r'"`(.{1,500}?)`"')


class Inline:
    def __init__(self) -> None:
        self.footnotes: list[str] = []
        self.has_struck_text = False

    def text(self, source: str) -> str:
        return with_raised_text_apart(self._rewritten(_CURLY_QUOTES.sub(r"“\1”", source))).strip()

    def _rewritten(self, source: str) -> str:
        return _MARK.sub(self._mark, source)

    def _mark(self, mark: re.Match[str]) -> str:
        if mark["macro"]:
            return self._macro(mark["macro"], mark["target"], mark["text"])
        if mark["code"]:
            return f"`{mark['code']}`"
        if mark["raised"] or mark["lowered"]:
            return f"{RAISE if mark['raised'] else LOWER}{mark['raised'] or mark['lowered']}{LEVEL}"
        if emphasised := mark["within"] or mark["words"]:
            return self._rewritten(emphasised)
        self.has_struck_text |= bool(mark["struck"])
        return mark["literal"] or mark["label"] or mark["id"] or mark["address"] or unescape(mark["entity"] or "")

    def _macro(self, name: str, target: str, text: str) -> str:
        if name == "footnote":
            self.footnotes += [self.text(text)] if text else []
            return f"[^{len(self.footnotes)}]" if text else ""
        if name == "menu":
            return " > ".join(filter(None, (target, text)))
        if name in ("stem", "latexmath"):
            return f"${text}$"
        if name in ("icon", "anchor"):
            return ""
        if name == "image":
            return "" if "=" in text.partition(",")[0] else text.partition(",")[0]
        label = self._rewritten(re.sub(r",\s?\w+=.*|\^$", "", text).strip('"'))
        if name.startswith("http") or (name == "link" and "://" in target):
            address = target if name == "link" else f"{name}:{target}"
            return f"[{label}]({address})" if label else address
        return label or target
