"""The arguments of a component, a shortcode or a tag."""

import re
from typing import NamedTuple

_ARGUMENT = re.compile(
    r"""(?:(?P<key>[\w-]++) ?[=:] ?(?!/))?\{?(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|`(?P<ticks>[^`]*)`"""
    r"""|(?P<bare>[^\s"'`{},]++))"""
)
_LABEL_KEYS = ("label", "title", "header", "tabname", "name", "summary", "heading", "caption")


class Arguments(NamedTuple):
    positional: list[str]
    named: dict[str, str]
    quoted: list[str]
    """Those of the positional ones that are text, and no variable's name."""
    texts: dict[str, str]
    """The same, of the named ones."""

    @classmethod
    def of(cls, source: str) -> "Arguments":
        found = cls([], {}, [], {})
        for argument in _ARGUMENT.finditer(source):
            value = next(filter(None, argument.group("double", "single", "ticks", "bare")), "")
            if argument["key"]:
                found.named[argument["key"].lower()] = value
                found.texts.update({argument["key"].lower(): value} if argument["bare"] is None else {})
            else:
                found.positional.append(value)
                found.quoted.extend([value] if argument["bare"] is None else [])
        return found

    def first(self, *keys: str) -> str:
        return next((self.named[key] for key in keys if self.named.get(key)), "")

    @property
    def label(self) -> str:
        return self.first(*_LABEL_KEYS)

    @property
    def variant(self) -> str:
        return self.first("type", "variant", "style", "color", "level", "value")

    @property
    def shown(self) -> str:
        """The words that an element with no content shows, such as a figure's caption."""
        keys = ("title", "heading", "label", "caption", "text", "content", "description")
        return ": ".join(dict.fromkeys(filter(None, map(self.texts.get, keys)))) or self.first("alt")
