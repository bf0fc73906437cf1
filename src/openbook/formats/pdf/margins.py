"""Takes running headers, footers and page numbers off the pages, and keeps each header and footer once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

from openbook.formats.pdf.layout import Line, Page, Style, TextRun, lines_of

_MARGIN = 0.15
_OUTER_MARGIN = 0.06
_MOST_LINES = 4
_PAGE_WORD = r"(?:page|pg\.?|p\.|seite|página|pagina|slide)"
_PAGE_NUMBER = re.compile(
    rf"[-–—\[( ]*(?:{_PAGE_WORD} ?|第 ?)?(?:(?:\d\d?-)?\d{{1,4}}|(?=[ivx])x{{0,3}}(?:ix|iv|v?i{{0,3}}))"
    r"(?: ?(?:of|/|von|de|sur) ?\d+| ?页)?[-–—\]) ]*",
    re.IGNORECASE,
)
_PAGE_NUMBER_IN_TEXT = re.compile(rf"^\d+\b|\b{_PAGE_WORD} ?\d+|\d+( ?(of|/) ?\d+)?$", re.IGNORECASE)
_NUMBER = re.compile(
    rf"(?P<named>\b{_PAGE_WORD} ?)?(?<![\d.,/-])(?P<number>\d{{1,6}})(?![.,-]?\d)"
    r"(?P<total> ?(?:of|von|de|sur|/) ?\d+\b(?!/))?",
    re.IGNORECASE,
)
_NUMBER_LABEL = re.compile(r"(?:[:#]|\b(?:no|nr|number|ref|id)\.?) ?$", re.IGNORECASE)
_SEPARATORS = " |·•-–—,"


class Margin(NamedTuple):
    """Header or footer text that is kept, without its page number."""

    page: int
    """The index of a page that has it."""
    is_header: bool
    runs: list[TextRun]


def remove_running_lines(pages: list[Page], body: Style) -> list[Margin]:
    """Take running lines off the pages, and return each once: a header may name the supplier, or the patient."""
    margins = [list(_margins(page)) for page in pages]
    found_on: dict[object, dict[int, Line]] = defaultdict(dict)
    for number, (page, sides) in enumerate(zip(pages, margins, strict=True)):
        for lines, _ in sides:
            for line in lines:
                found_on[_signature(line, page, body)][number] = line
    enough = 2 if len(pages) <= 5 else 3

    def is_running(page: Page, line: Line) -> bool:
        return len(found_on[_signature(line, page, body)]) >= enough or _is_page_number(line, body)

    kept: dict[tuple[str, ...], tuple[int, bool, list[TextRun]]] = {}
    for number, (page, sides) in enumerate(zip(pages, margins, strict=True)):
        running = [line for side in sides for line in _running(*side, partial(is_running, page))]
        orders = {run.order for line in running for run in line.runs}
        rest = [run for run in page.runs if run.order not in orders]
        if not rest and not any(_is_page_number(line, body) for line in running):
            continue  # a page's only text is its content
        page.runs = rest
        for line in running:
            runs = _without_counters(line, number, pages, found_on[_signature(line, page, body)], body)
            is_header = line.top - page.top < page.bottom - line.bottom
            words = tuple(sorted(word for run in runs for word in run.text.split()))
            if words and (words not in kept or (not is_header and not kept[words][1])):  # a footer goes last
                kept[words] = number, is_header, runs
    _remove_side_stamps(pages)
    by_place: dict[tuple[int, bool], list[TextRun]] = defaultdict(list)
    for number, is_header, runs in kept.values():
        by_place[number, is_header] += runs
    return [Margin(*place, runs) for place, runs in by_place.items()]


def _running(lines: list[Line], stands_apart: list[bool], is_running: Callable[[Line], bool]) -> list[Line]:
    """The lines at one edge that repeat. A table's header does too, but sits right on top of its rows."""
    repeated = list(takewhile(is_running, lines))
    while repeated and not stands_apart[len(repeated) - 1]:
        repeated.pop()
    return repeated


def _without_counters(line: Line, number: int, pages: list[Page], alike: dict[int, Line], body: Style) -> list[TextRun]:
    """A running line's runs, without the numbers that count its pages. An invoice's number is not one of those."""
    if _is_page_number(line, body):
        return []
    nearby = {step: alike[number + step].text for step in (-2, -1, 1, 2) if number + step in alike}
    in_step = set()
    for step, other in nearby.items():
        values = {int(digits) for digits in re.findall(r"\d{1,6}", other)}
        in_step |= {value - step for value in values} - values
    is_small_print = _is_small_print(line, pages[number], body)
    runs: list[TextRun] = []
    for run in line.runs:
        stands_alone = run.text.isdigit() and not (runs and _NUMBER_LABEL.search(runs[-1].text))
        text = run.text
        for found in reversed(list(_NUMBER.finditer(text))):
            value = int(found["number"])
            is_labelled = _NUMBER_LABEL.search(text[: found.start()]) is not None
            may_count = stands_alone or value <= len(pages) or (is_small_print and not is_labelled)
            if found["named"] or (found["total"] and value == number + 1) or (value in in_step and may_count):
                text = text[: found.start()] + text[found.end() :]
        if text := " ".join(text.split()).strip(_SEPARATORS):
            runs.append(replace(run, text=text, words=()))
    return runs


def _remove_side_stamps(pages: list[Page]) -> None:
    """Removes a turned line that most pages have beside their text."""
    counts = Counter(text for page in pages for text in {run.text for runs in page.turned for run in runs})
    stamps = {text for text, count in counts.items() if count >= max(3, len(pages) / 2)}
    for page in pages:
        page.turned = [runs for runs in page.turned if len(runs) > 2 or any(run.text not in stamps for run in runs)]


def _margins(page: Page) -> Iterator[tuple[list[Line], list[bool]]]:
    """For the top and the bottom: lines from the edge inwards, and whether white space follows each."""
    lines = lines_of(run for run in page.runs if _from_edge(run, page) < 0.25)
    for inwards in (lines[: _MOST_LINES + 1], lines[: -_MOST_LINES - 2 : -1]):
        apart = [_stands_apart(line, following) for line, following in pairwise(inwards)] + [True]
        # TeX leaves so wide a margin that a page number can lie far from the edge.
        near = [line for line in inwards[:_MOST_LINES] if _from_edge(line, page) < _MARGIN]
        yield near or [line for line in inwards[:1] if line.text.isdigit() and _from_edge(line, page) < 0.2], apart


def _stands_apart(line: Line, following: Line) -> bool:
    gap = max(following.top - line.bottom, line.top - following.bottom)
    fewer, more = sorted((len(line.runs), len(following.runs)))
    is_table = fewer > 1 and (fewer == more or line.style.size == following.style.size)
    return gap > line.style.size * (2 if is_table else 0.6)


def _from_edge(line: Line | TextRun, page: Page) -> float:
    return min(line.top - page.top, page.bottom - line.bottom) / max(page.bottom - page.top, 1)


def _signature(line: Line, page: Page, body: Style) -> tuple[object, ...]:
    """What stays the same from page to page: the position, the size, and the words apart from the page number."""
    texts = [run.text for run in line.runs]
    style = line.style
    if _is_small_print(line, page, body):
        texts = re.sub(r"\d+", "", " ".join(texts)).split()
    elif style.size <= body.size or len(texts) > 1:  # in larger type, "Chapter 2" is a heading
        texts = [_without_page_number(text, may_be_heading=style.bold and len(texts) == 1) for text in texts]
    else:
        texts = [re.sub(rf"\b{_PAGE_WORD} ?\d+", "", text, flags=re.IGNORECASE) for text in texts]
    return round(_from_edge(line, page) * 25), style.size, *sorted(" ".join(texts).split())


def _is_small_print(line: Line, page: Page, body: Style) -> bool:
    return line.style.size < body.size and _from_edge(line, page) < _OUTER_MARGIN


def _without_page_number(text: str, *, may_be_heading: bool) -> str:
    return text if may_be_heading and len(text) < 30 else _PAGE_NUMBER_IN_TEXT.sub("", text)


def _is_page_number(line: Line, body: Style) -> bool:
    match = _PAGE_NUMBER.fullmatch(line.text)
    return match is not None and line.style.size < 1.3 * body.size and not re.fullmatch(r"(19|20)\d\d", line.text)
