"""What went wrong with single pages, and how to tell the user."""

from enum import Enum
from typing import TypeAlias


class PageProblem(Enum):
    SCANNED = "an image with no text, which was not read. {remedy}"
    GARBLED = "the fonts do not say which letters they draw, so the text is garbled or missing. {remedy}"
    DAMAGED = "damaged, and not read. Export the file again."
    ILLEGIBLE = "OCR found no text that it could read. If there is some, check ocr_language, or scan it again."
    UNSURE = "OCR was unsure of many words. Check ocr_language, or scan it again."
    UNSURE_CELL = "OCR was unsure of a cell in a table. Check its figures against the page."


PageProblems: TypeAlias = dict[int, PageProblem]
"""By page number, from 1."""


def warnings_of(problems: PageProblems, ocr_remedy: str) -> list[str]:
    numbers = {problem: sorted(number for number in problems if problems[number] is problem) for problem in PageProblem}
    return [
        f"{_page_list(pages)}: {problem.value.format(remedy=ocr_remedy)}" for problem, pages in numbers.items() if pages
    ]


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
