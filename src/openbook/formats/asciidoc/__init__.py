"""Reads AsciiDoc as prose, lists and tables. No included file is opened.

preprocessor → blocks → inline, tables
"""

from openbook.core.decoding import decode
from openbook.formats.asciidoc.blocks import Blocks
from openbook.formats.asciidoc.inline import Inline
from openbook.formats.asciidoc.preprocessor import Preprocessor
from openbook.formats.content import Content
from openbook.formats.markup import STRUCK_OUT, first_heading
from openbook.formats.options import ReadOptions
from openbook.formats.panels import with_tab_sections
from openbook.text.dates import parse_date


def parse(data: bytes, options: ReadOptions) -> Content:
    source, warnings = decode(data)
    preprocessor, inline = Preprocessor(source), Inline()
    body = Blocks(list(preprocessor.lines()), inline, options).markdown()
    notes = [f"[^{number}]: {text}" for number, text in enumerate(inline.footnotes, 1)]
    if preprocessor.included:
        warnings.append(f"What it includes from elsewhere was not read: {', '.join(preprocessor.included)}.")
    if inline.has_struck_text:
        warnings.append(STRUCK_OUT)
    title, date = first_heading(body), parse_date(preprocessor.attributes.get("revdate", ""))
    text = "\n\n".join([with_tab_sections(body, title), *notes])
    return Content(text, title, {"date": date} if date else {}, warnings=warnings)
