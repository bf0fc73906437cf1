"""Reads PDF, which holds placed glyphs and no structure. Each module here recovers one level of it:

document → words → spans → margins → columns → tables, paragraphs → flow → writer
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from openbook.errors import UnsupportedFileError
from openbook.formats.content import Content
from openbook.formats.markup import first_heading
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.columns import reading_order
from openbook.formats.pdf.document import Pdf, load
from openbook.formats.pdf.flow import Block, link_broken_paragraphs
from openbook.formats.pdf.layout import Page, Span, Style, body_style
from openbook.formats.pdf.margins import remove_running_lines
from openbook.formats.pdf.paragraphs import paragraphs
from openbook.formats.pdf.tables import Table, split_tables
from openbook.formats.pdf.writer import write
from openbook.text.dates import stated_date

_OCR = "Add a text layer with an OCR tool such as ocrmypdf."
_JUNK_TITLE = re.compile(
    r"^\(?(untitled|anonymous|unknown|unspecified|none|no title|title|document|presentation|slide|book|layout|print)"
    r"[\s\d-]*(document)?\)?$|^microsoft \w+ - |^powerpoint presentation$"
    r"|\.(docx?|pptx?|xlsx?|pdf|dvi|tex|indd|qx[dp]|e?ps|rtf|txt|od[tps]|html?|md)$"
    r"|^[a-z]:\\|^/|://|^about:"
    r"|^\S*_\S*$|^[\da-f-]{16,}$|^[\W\d]*$|[\ufffd\x00-\x08]",
    re.IGNORECASE,
)


def parse(data: bytes, options: ReadOptions) -> Content:
    pdf = load(data, options.password)
    warnings = _warnings(pdf)
    if not any(page.spans for page in pdf.pages):
        raise UnsupportedFileError(f"has no text to read. {' '.join(warnings) or f'If it is a scan: {_OCR}'}")
    body = body_style(span for page in pdf.pages for span in page.spans)
    running_lines = remove_running_lines(pdf.pages, body)
    blocks = [list(_blocks(page, body)) for page in pdf.pages]
    link_broken_paragraphs(blocks, body)
    text, starts = write(blocks, body)
    title = first_heading(text) if _JUNK_TITLE.search(pdf.title.strip()) else pdf.title
    date = stated_date(text) or stated_date("\n".join(running_lines))
    return Content(text, title, {"date": date} if date else {}, starts, warnings)


def _blocks(page: Page, body: Style) -> Iterator[Block]:
    yield from _blocks_of(page.spans, body)
    for spans in page.turned:
        for block in _blocks_of(spans, body):
            yield block if isinstance(block, Table) else replace(block, is_turned=True)


def _blocks_of(spans: list[Span], body: Style) -> Iterator[Block]:
    for column in reading_order(spans):
        for part in split_tables(column, body):
            yield from [part] if isinstance(part, Table) else paragraphs(part, body)


def _warnings(pdf: Pdf) -> list[str]:
    faults = (
        (pdf.scanned, f"an image with no text, which was not read. {_OCR}"),
        (pdf.garbled, f"the fonts do not say which letters they draw, so the text is garbled or missing. {_OCR}"),
        (pdf.damaged, "damaged, and not read. Export the file again."),
    )
    warnings = [f"{_page_list(numbers)}: {fault}" for numbers, fault in faults if numbers]
    if pdf.attachments:
        warnings.append(f"{pdf.attachments} attached file(s) were not read. Save them beside the PDF.")
    return warnings


def _page_list(numbers: list[int]) -> str:
    """Such as "Page 2" or "Pages 1-3, 7"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"Page{'s' if numbers[1:] else ''} {ranges}"
