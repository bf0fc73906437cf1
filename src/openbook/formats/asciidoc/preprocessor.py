"""Applies what comes before an AsciiDoc file's structure: comments, conditions and attributes."""

import re
from collections.abc import Iterator

from openbook.errors import ReadError

VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|```.*")
_COMMENT_BLOCK = re.compile(r"/{4,}")
_ENTRY = re.compile(r":(?P<name>!?\w[\w-]*!?):(?: +(?P<value>.*))?")
_DIRECTIVE = re.compile(r"(?P<name>ifdef|ifndef|ifeval|endif|include)::(?P<target>[^\[]*)\[(?P<text>.*)\]")
_REFERENCE = re.compile(r"\\?\{(\w[\w-]*)\}")
_COMPARISON = re.compile(r"(.*?)(==|!=|<=|>=|<|>)(.*)")
_BUILT_IN = {"nbsp": " ", "sp": " ", "empty": "", "zwsp": "", "plus": "+", "amp": "&", "lt": "<", "gt": ">", "deg": "°"}
_BUILT_IN |= {"startsb": "[", "endsb": "]", "apos": "'", "quot": '"', "cpp": "C++", "vbar": r"\|", "backslash": "\\"}
_MOST_EXPANSION = 100  # times the size of the file


class Preprocessor:
    def __init__(self, source: str) -> None:
        self.attributes = dict(_BUILT_IN)
        self.included: dict[str, None] = {}
        self._source = source
        self._room = _MOST_EXPANSION * len(source) + 10_000
        self._conditions: list[bool] = []
        """For each one that is open, whether it and all around it hold."""

    def lines(self) -> Iterator[str]:
        """The lines that are shown, with the attributes' values in place. Code has them only if it asks for them."""
        lines = (line.rstrip() for line in self._source.split("\n"))
        fence = previous = ""
        is_substituted = True
        for line in self._shown(lines):
            if fence:
                fence = "" if line == fence else fence
                yield self._substituted(line) if is_substituted else line
            elif _COMMENT_BLOCK.fullmatch(line):
                next((later for later in lines if later == line), None)
            elif entry := _ENTRY.fullmatch(line):
                self._set(entry, lines)
            elif not line.startswith("//") or line.startswith("///"):
                if VERBATIM.fullmatch(line):
                    fence, is_substituted = "```" if line.startswith("`") else line, "attributes" in previous
                previous = line
                yield self._substituted(line)

    def _shown(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            is_shown = all(self._conditions[-1:])
            directive = _DIRECTIVE.fullmatch(line)
            if directive is None:
                if is_shown:
                    yield line
            elif directive["name"] == "endif":
                del self._conditions[-1:]
            elif directive["name"] == "include":
                self.included.update({directive["target"]: None} if is_shown else {})
            elif directive["name"] == "ifeval" or not directive["text"]:
                self._conditions.append(is_shown and self._holds(directive))
            elif is_shown and self._holds(directive):
                yield directive["text"]

    def _holds(self, condition: re.Match[str]) -> bool:
        if condition["name"] == "ifeval":
            return _compares(self._substituted(condition["text"]))
        choices = condition["target"].lower().split(",")
        is_set = any(all(name in self.attributes for name in choice.split("+")) for choice in choices)
        return is_set == (condition["name"] == "ifdef")

    def _set(self, entry: re.Match[str], lines: Iterator[str]) -> None:
        name, parts = entry["name"].lower(), [entry["value"] or ""]
        while parts[-1].endswith(" \\"):
            parts[-1:] = [parts[-1][:-2], next(lines, "").strip()]
        if "!" in name:
            self.attributes.pop(name.strip("!"), None)
        else:
            self.attributes[name] = self._substituted(" ".join(parts))

    def _substituted(self, line: str) -> str:
        return _REFERENCE.sub(self._value, line) if "{" in line else line

    def _value(self, reference: re.Match[str]) -> str:
        if reference[0].startswith("\\"):
            return reference[0][1:]
        value = self.attributes.get(reference[1].lower(), reference[0])
        self._room -= len(value)
        if self._room < 0:
            raise ReadError(f"has attributes that make it over {_MOST_EXPANSION} times as long. Export it as HTML.")
        return value


def _compares(expression: str) -> bool:
    if not (comparison := _COMPARISON.fullmatch(expression)):
        return True
    left, right = (side.strip(" \"'") for side in comparison.group(1, 3))
    try:
        order = (float(left) > float(right)) - (float(left) < float(right))
    except ValueError:
        order = (left > right) - (left < right)
    return order in {"==": [0], "!=": [-1, 1], "<": [-1], ">": [1], "<=": [-1, 0], ">=": [0, 1]}[comparison[2]]
