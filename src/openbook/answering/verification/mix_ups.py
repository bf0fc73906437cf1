"""Catches a value that the sources do have, but for something else. Inference models miss most of these."""

import re
from collections.abc import Sequence
from itertools import combinations

from openbook.answering.passages import Statement
from openbook.answering.verification.literals import paths_in
from openbook.text.numbers import numbers
from openbook.text.prose import cells
from openbook.text.words import content_stems, stems

_FIGURE = re.compile(r"(?=\b(?P<before>[a-z]+ [a-z]+) \W?(?P<figure>\d[\d,.]*) ?(?P<unit>%|[a-z]+))")


def is_mixed_up(claim: str, closest: Sequence[Statement]) -> bool:
    """Whether the statement that the claim rests on has another value where the claim has its own."""
    if not closest:
        return False
    if _swaps_figures(claim, " ".join(statement.prose.text for statement in closest)):
        return True
    if any(_joins_rows(claim, *pair) for pair in combinations(closest, 2)):
        return True
    row = closest[0]
    return bool(row.table_header) and (_reads_wrong_column(claim, row) or _reads_wrong_row(claim, closest))


def _swaps_figures(claim: str, source: str) -> bool:
    """The claim has "paid within 30 days", and the source has 30 elsewhere and only "paid within 90 days"."""
    in_source = _FIGURE.findall(source.lower())
    for before, figure, unit in _FIGURE.findall(claim.lower()):
        rivals = [other for words, other, other_unit in in_source if (words, other_unit) == (before, unit)]
        if rivals and not numbers(figure) & numbers(" ; ".join(rivals)):
            return True
    return False


def _joins_rows(claim: str, one: Statement, other: Statement) -> bool:
    """The claim takes some columns from one row, and the rest from another. A comparison takes a column from both."""
    if not one.table_header or (one.passage.doc_id, one.table_header) != (other.passage.doc_id, other.table_header):
        return False
    words = set(stems(claim))

    def is_given(cell: str) -> bool:
        return bool(cell_words := set(content_stems(cell))) and cell_words <= words

    columns = zip(_cell_texts(one.text), _cell_texts(other.text), strict=False)
    given = {(is_given(first), is_given(second)) for first, second in columns if first != second}
    return given - {(False, False)} == {(True, False), (False, True)}


def _reads_wrong_column(claim: str, row: Statement) -> bool:
    """The claim names one column, and gives the figure of another that it names less fully."""
    headers, values = _cell_texts(row.table_header), _cell_texts(row.text)
    if len(headers) != len(values):
        return False
    words, figures = set(stems(claim)), numbers(claim)
    given, passed_over = [], []
    for header, value in zip(headers[1:], values[1:], strict=True):  # the first column names the row
        header_words = set(content_stems(header))
        named = len(header_words) if header_words <= words else 0
        if numbers(value) & figures:
            given.append(named)
        elif numbers(value):
            passed_over.append(named)
    return bool(given) and max(passed_over, default=0) > max(given)


def _reads_wrong_row(claim: str, closest: Sequence[Statement]) -> bool:
    """The claim names a row that has a path, and gives a path that none of its closest statements has."""
    row = closest[0]
    is_named = set(content_stems(_cell_texts(row.text)[0])) <= set(stems(claim))
    claimed = set(paths_in(claim))
    nearby = {path for statement in closest for path in paths_in(statement.text)}
    has_placeholder = any(mark in path for path in claimed | nearby for mark in "<{%$")
    is_elsewhere = any(path in row.passage.text for path in claimed) and not claimed & nearby
    return is_named and bool(paths_in(row.text)) and is_elsewhere and not has_placeholder


def _cell_texts(row: str) -> list[str]:
    return [row[start:end] for start, end in cells(row, 0, len(row))]
