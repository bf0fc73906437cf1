"""Finds the sentences that run on from one column or page into the next."""

from openbook.formats.pdf.layout import LIST_MARKER, Style, ends_sentence
from openbook.formats.pdf.paragraphs import Paragraph
from openbook.formats.pdf.tables import Table

Block = Paragraph | Table

_MOST_ASIDES = 24


def link_broken_paragraphs(pages: list[list[Block]], body: Style) -> None:
    """Mark each paragraph that continues another. Footnotes and figures between the two move, within their page."""
    before: list[Block] = []
    for number, blocks in enumerate(pages):
        page: list[Block] = []
        for block in blocks:
            if isinstance(block, Table) or not _link(block, page, before, body):
                page.append(block)
        pages[number] = before = page


def insert_aside(pages: list[list[Block]], number: int, blocks: list[Block], *, at_top: bool) -> None:
    """Puts a header, a footer or notes on a page, where they cut no sentence or table that runs over its edge."""
    page = pages[number]
    starts = [index for index, block in enumerate(page) if not block.continues]
    following = pages[number + 1] if number + 1 < len(pages) else []
    runs_on = bool(following) and following[0].continues
    if at_top and starts:
        index = starts[0]
    elif not runs_on:
        index = len(page)
    elif starts:
        index = starts[-1]
    else:  # one table or paragraph fills the page, so they come where it ends
        ends = (later for later in range(number + 1, len(pages) - 1) if not _is_filled(pages[later], pages[later + 1]))
        insert_aside(pages, next(ends, len(pages) - 1), blocks, at_top=True)
        return
    page[index:index] = blocks


def _is_filled(page: list[Block], following: list[Block]) -> bool:
    return bool(following) and following[0].continues and all(block.continues for block in page)


def _link(paragraph: Paragraph, page: list[Block], before: list[Block], body: Style) -> bool:
    """Puts a paragraph on the page right after its first half, if it has one here or on the page before."""
    size = min(body.size, paragraph.style.size)
    opens_page = len(page) < _MOST_ASIDES and all(isinstance(b, Table) or _is_aside(b, size) for b in page)
    earlier = before if opens_page else page
    indices = range(len(earlier) - 1, -1, -1)[:_MOST_ASIDES]
    index = next((index for index in indices if not _is_aside(earlier[index], size)), None)
    if index is None:
        return False
    half = earlier[index]
    if isinstance(half, Table) or not _carries_over(half, paragraph):
        return False
    if opens_page and half is not before[-1]:
        start = index
        while isinstance(part := before[start], Paragraph) and part.continues:
            if start == 0:  # it fills the page, so the footnotes have nowhere to go
                return False
            start -= 1
        before[start:] = before[index + 1 :] + before[start : index + 1]
    paragraph.continues = True
    page.insert(0 if opens_page else index + 1, paragraph)
    return True


def _is_aside(block: Block, text_size: float) -> bool:
    return isinstance(block, Paragraph) and (block.is_turned or block.style.size < 0.93 * text_size)


def _carries_over(paragraph: Paragraph, following: Paragraph) -> bool:
    last, first = paragraph.lines[-1], following.lines[0]
    if paragraph.is_code or following.is_code or following.is_turned or LIST_MARKER.match(first):
        return False
    if ends_sentence(last) or paragraph.style[:2] != following.style[:2]:
        return False
    if first[0].islower():
        return len(last) > 20
    is_full = len(paragraph.lines) > 1 and len(last) > 0.8 * len(paragraph.lines[-2])
    return is_full and following.opens_column and not following.style.bold
