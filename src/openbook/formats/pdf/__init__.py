"""Reads PDF, which holds placed glyphs and no structure. Each module here recovers one level of it:

document → words or scans → watermarks, strikes, annotations → text_runs → margins → columns
→ tables and their headers, paragraphs → flow, long_tables → writer
"""

from collections.abc import Iterator
from dataclasses import replace

from openbook.errors import UnsupportedFileError
from openbook.formats import heartbeat
from openbook.formats.content import Content
from openbook.formats.markup import STRUCK_OUT, first_heading
from openbook.formats.options import ReadOptions
from openbook.formats.pdf.columns import reading_order
from openbook.formats.pdf.document import load, pictures
from openbook.formats.pdf.flow import Block, insert_aside, link_broken_paragraphs
from openbook.formats.pdf.layout import Page, Rules, Style, TextRun, body_style, lines_of
from openbook.formats.pdf.long_tables import link_broken_tables
from openbook.formats.pdf.margins import Margin, remove_running_lines
from openbook.formats.pdf.paragraphs import Paragraph, paragraphs
from openbook.formats.pdf.problems import warnings_of
from openbook.formats.pdf.tables import Table, split_tables
from openbook.formats.pdf.writer import write
from openbook.formats.titles import is_placeholder
from openbook.text.dates import stated_date


def parse(data: bytes, options: ReadOptions) -> Content:
    pdf = load(data, options)
    remedy = ""
    if pdf.problems:
        from openbook.formats.pdf.scans import read_scans  # most files need no pictures

        remedy = read_scans(pdf.pages, pdf.problems, lambda numbers: pictures(data, numbers, options), options)
    warnings = warnings_of(pdf.problems, remedy)
    if pdf.attachments:
        warnings.append(f"{pdf.attachments} attached file(s) were not read. Save them beside the PDF.")
    if pdf.has_struck_text:
        warnings.append(STRUCK_OUT)
    if pdf.is_xfa_form:
        warnings.append("It is an XFA form, whose fields were not read. Print it to PDF from Adobe Reader.")
    content = content_of(pdf.pages, warnings)
    if not is_placeholder(pdf.title):
        content.title = pdf.title
    return content


def content_of(pages: list[Page], warnings: list[str]) -> Content:
    """Markdown from placed text, whether it was typed or read by OCR."""
    if not any(page.runs or page.notes for page in pages):
        why = " ".join(warnings) or "Its pages are blank, so OCR would not help."
        raise UnsupportedFileError(f"has no text to read. {why}")
    runs = [run for page in pages for run in page.runs]
    body = body_style(runs) if runs else Style(1)
    margins = remove_running_lines(pages, body)
    blocks = []
    for page in pages:
        blocks.append(list(_blocks(page, body)))
        heartbeat.beat()
    link_broken_paragraphs(blocks, body)
    link_broken_tables(blocks, pages, body)
    _add_asides(blocks, pages, margins, body)
    text, starts = write(blocks, body)
    running_lines = [line.text for margin in margins for line in lines_of(margin.runs)]
    date = stated_date(text) or stated_date("\n".join(running_lines))
    return Content(text, first_heading(text), {"date": date} if date else {}, starts, warnings)


def _add_asides(blocks: list[list[Block]], pages: list[Page], margins: list[Margin], body: Style) -> None:
    """Puts in the notes, and the headers and footers but for those that only repeat a heading."""
    said = {" ".join(block.lines).casefold() for page in blocks for block in page if isinstance(block, Paragraph)}
    for number, page in enumerate(pages):
        if notes := [Paragraph([text], body, 0, is_aside=True) for text in page.notes]:
            insert_aside(blocks, number, [*notes], at_top=False)
    for number, is_header, runs in margins:
        lines = [line for line in lines_of(runs) if line.text.casefold() not in said]
        kept: list[Block] = [Paragraph([line.text], line.style, line.left, is_aside=True) for line in lines]
        insert_aside(blocks, number, kept, at_top=is_header)


def _blocks(page: Page, body: Style) -> Iterator[Block]:
    yield from _blocks_of(page.runs, body, page.rules)
    for runs in page.turned:
        for block in _blocks_of(runs, body, Rules()):
            yield block if isinstance(block, Table) else replace(block, is_turned=True)


def _blocks_of(runs: list[TextRun], body: Style, rules: Rules) -> Iterator[Block]:
    for column in reading_order(runs):
        for part in split_tables(column, body, rules):
            if isinstance(part, Table):
                yield part
            else:
                yield from paragraphs(part, body)
