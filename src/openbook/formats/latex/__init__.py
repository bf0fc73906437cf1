"""Reads LaTeX as prose, lists and tables. pylatexenc parses it, and nothing is run or included.

`commands` says which arguments each command takes, and `writer` makes HTML of the result for the HTML parser.
"""

from openbook.core.decoding import decode
from openbook.formats.content import Content
from openbook.formats.html import parse_fragment
from openbook.formats.latex.writer import Writer
from openbook.formats.options import ReadOptions
from openbook.text.dates import parse_date

_MOST_NAMED = 10


def parse(data: bytes, options: ReadOptions) -> Content:
    source, warnings = decode(data)
    writer = Writer(source, options)
    content = parse_fragment(writer.document(), options)
    if writer.included:
        warnings.append(f"What it includes from elsewhere was not read: {', '.join(writer.included)}.")
    if unknown := list(writer.unknown)[:_MOST_NAMED]:
        warnings.append(f"Commands that it does not define were left out, such as {', '.join(unknown)}.")
    content.warnings += warnings
    if date := parse_date(writer.front.get("date", "")):
        content.metadata["date"] = date
    return content
