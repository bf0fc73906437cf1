"""Numbers in a text, however they are written."""

import re
from collections.abc import Iterator

from openbook.text.words import stems

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, start=2)}
_SCALES = {"hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
_NUMBER = re.compile(
    r"(?P<currency>[£$€¥]\s?)?(?:(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,30}(?:\.\d{1,30})?)(?::00\b)?"
    rf"|\b(?P<words>(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})\b)"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"\s?(%|per ?cent\b)|[\s-](?:\w+\s){0,2}?(minute|hour|day|week|month|year)s?\b|[\s-]?([^\W\d]+)", re.I
)
MEASURES = ("money", "%", *stems("minute hour day week month year"))
_LOOSELY = {"first": 1, "once": 1, "single": 1, "a": 1, "an": 1, "second": 2, "twice": 2, "both": 2, "third": 3}
_LOOSELY |= {"fourth": 4, "fifth": 5, "sixth": 6, "dozen": 12, "fortnight": 2, "half": 50, "noon": 12}


def quantities(text: str) -> Iterator[tuple[float, str]]:
    """Each number with its unit, which is a currency, a length of time or the next word. A year's unit is "date"."""
    for match in _NUMBER.finditer(text):
        words = re.split("[- ]", (match["words"] or "").casefold())
        value = float(match["digits"].replace(",", "")) if match["digits"] else sum(_VALUES.get(w, 0) for w in words)
        after = _UNIT.match(text, match.end())
        if match["currency"]:
            unit = "money"
        elif re.fullmatch(r"(?:19|20)\d\d", match[0]) and not (after and (after[1] or after[2])):
            unit = "date"
        else:
            unit = "" if after is None else "%" if after[1] else "".join(stems(after[2] or after[3]))
        if words != ["one"] or (after and after[2]):  # "one" is mostly a pronoun
            yield value * _SCALES.get((match["scale"] or "").casefold(), 1), unit


def numbers(text: str) -> set[float]:
    return {value for value, _ in quantities(text)}


def implied_numbers(text: str) -> set[float]:
    """Also those that words such as "twice" imply, and a time of day on either clock."""
    implied = {float(value) for word, value in (_LOOSELY | {"one": 1}).items() if re.search(rf"\b{word}\b", text, re.I)}
    hours = {float(hour) - 12 for hour in re.findall(r"\b(1[3-9]|2[0-3]):\d\d", text)}
    hours |= {float(hour) + 12 for hour in re.findall(r"\b(\d\d?)(?::\d\d)?\s?p\.?m\b", text, re.IGNORECASE)}
    return numbers(text) | implied | hours
