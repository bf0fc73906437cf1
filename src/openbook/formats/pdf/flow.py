"""Finds the sentences that run on from one column or page into the next."""

from openbook.formats.pdf.layout import LIST_MARKER, SENTENCE_END, Style
from openbook.formats.pdf.paragraphs import Paragraph
from openbook.formats.pdf.tables import Table

Block = Paragraph | Table

_MOST_ASIDES = 12


def link_broken_paragraphs(pages: list[list[Block]], body: Style) -> None:
    """Marks each second half, and moves the footnotes between the halves out of the way, within their page."""
    before: list[Block] = []
    for number, blocks in enumerate(pages):
        page: list[Block] = []
        for block in blocks:
            earlier = page or before
            index = _last_main_block(earlier, body)
            half = earlier[index] if earlier else None
            if isinstance(block, Paragraph) and isinstance(half, Paragraph) and _carries_over(half, block):
                if page:
                    block.continues = True
                    page.insert(index + 1, block)
                    continue
                if not half.continues:
                    before.append(before.pop(index))
                block.continues = before[-1] is half
            page.append(block)
        pages[number] = before = page


def _last_main_block(blocks: list[Block], body: Style) -> int:
    last = len(blocks) - 1
    for index in range(last, max(last - _MOST_ASIDES, -1), -1):
        block = blocks[index]
        if isinstance(block, Table) or not (block.is_turned or block.style.size < 0.93 * body.size):
            return index
    return last


def _carries_over(paragraph: Paragraph, following: Paragraph) -> bool:
    last, first = paragraph.lines[-1], following.lines[0]
    if paragraph.is_code or following.is_code or following.is_turned or LIST_MARKER.match(first):
        return False
    if SENTENCE_END.search(last[-6:]) or paragraph.style[:2] != following.style[:2]:
        return False
    if first[0].islower():
        return len(last) > 20
    is_full = len(paragraph.lines) > 1 and len(last) > 0.8 * len(paragraph.lines[-2])
    return is_full and following.opens_column
