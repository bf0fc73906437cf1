"""Finds the OpenDocument styles that strike text out or raise it."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from openbook.formats.office.package import Package, attributes, local
from openbook.formats.raised import LEVEL, LOWER, RAISE

_SPAN = re.compile(rb'(<text:span text:style-name="([^"]*)">)([^<]+)(?=</text:span>)')


@dataclass
class TextStyles:
    """The styles by name. One that says nothing on a matter is not listed under it."""

    struck: dict[str, bool] = field(default_factory=dict)
    positions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, package: Package, *parts: str) -> "TextStyles":
        styles = cls()
        for part in parts:
            for style in package.find(part, "style"):
                styles.add(style)
        return styles

    def add(self, style: Element) -> None:
        name, parent = (attributes(style).get(key, "") for key in ("name", "parent-style-name"))
        if parent in self.struck:
            self.struck[name] = self.struck[parent]
        for properties in (attributes(child) for child in style if local(child.tag) == "text-properties"):
            if line := properties.get("text-line-through-style") or properties.get("text-line-through-type"):
                self.struck[name] = line != "none"
            if re.match(r"super|[1-9]", position := properties.get("text-position", "")):
                self.positions[name] = RAISE
            elif position.startswith(("sub", "-")):
                self.positions[name] = LOWER

    def with_raised_marked(self, xml: bytes) -> bytes:
        def marked(span: re.Match[bytes]) -> bytes:
            mark = self.positions.get(span[2].decode(errors="replace"))
            return span[1] + mark.encode() + span[3] + LEVEL.encode() if mark else span[0]

        return _SPAN.sub(marked, xml) if self.positions else xml
