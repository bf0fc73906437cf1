"""Measures how deep a page nests before it is parsed, since parsing takes time by the square of the depth."""

import re
from collections import Counter

from openbook.formats import limits
from openbook.formats.options import ReadOptions

# Old pages leave thousands of <p>, <li> and <font> open at no cost, so only these add to the depth.
_CONTAINERS = (
    "div|span|section|article|aside|header|footer|nav|main|blockquote|figure|details|fieldset|center"
    "|ul|ol|dl|menu|table"
)
_TAG = re.compile(
    rf"<(?:(?P<end>/)?(?P<name>{_CONTAINERS}|(?P<loose>p|li|td|th|tr))(?=[\s>/])"
    r"|!--.*?(?:-->|\Z)|script\b.*?(?:</script|\Z))",
    re.IGNORECASE | re.DOTALL,
)


def check_nesting(source: str, options: ReadOptions) -> None:
    if source.count("<") <= options.max_nesting:
        return
    stack: list[tuple[str, int]] = []
    opened: Counter[str] = Counter()
    for tag in _TAG.finditer(source):
        name = (tag["name"] or "").lower()
        if name and not tag["end"]:
            depth = (stack[-1][1] if stack else 0) + (not tag["loose"])
            limits.check(depth, "max_nesting", options)
            stack.append((name, depth))
            opened[name] += 1
        elif opened[name]:
            closed = None
            while closed != name:
                closed, _ = stack.pop()
                opened[closed] -= 1
