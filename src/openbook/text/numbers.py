"""Numbers in a text, however they are written."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from text_to_num import text2num

from openbook.text.words import stems, well_formed

MEASURES = ("money", "%", *stems("minute hour day week month year"))

_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_SCALE_WORD = "|".join(_SCALES)
_DIGITS = re.compile(r"(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,30}(?:\.\d{1,30})?)(?::00\b)?")
_CURRENCY = re.compile(r"(?:[£$€¥]|\b(?:GBP|USD|EUR))\s?\Z")
# "5 m" of cable is no million, so a bare "m" or "b" is a scale only in an amount of money.
_SCALE = re.compile(rf"[\s-]?(?ai:{_SCALE_WORD})\b|\s?(?ai:k|bn|m(?= (?:pounds|dollars|euros)))\b")
_MONEY_SCALE = re.compile(r"\s?(?i:mn?|tn)\b(?![/-])|[mMbB]\b")
_UNIT = re.compile(
    r"\s?(?P<percent>%|per ?cent\b)"
    r"|[\s-](?:\w+\s){0,2}?(?P<time>minute|hour|day|week|month|year)s?\b"
    r"|[\s-]?(?P<word>[^\W\d]+)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")

_TOKEN = re.compile(r"\w+|(?!\b-\b)\S")  # a word or a mark, but not the hyphen of "twenty-five"
# Words that text2num would count: "hundreds", "the ones", "OS", "o'clock". A trillion is left to `_SCALE`.
_NO_NUMBER = re.compile(r"\w+s|oh?|and|trillion")
_ENDS_AN_ORDINAL = re.compile(  # but not in "a thirty second delay"
    r"(?: and)?[ -](?:first|third|fourth|fifth|sixth|seventh|eighth|ninth)\b", re.IGNORECASE
)
_AND_OF_A_RANGE = re.compile(rf"\b({_SCALE_WORD}) (?P<and>and) [\w-]+ \1\b", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:(?P<half>half )|(?P<quarter>quarter (?:of )?))?a\s\Z", re.IGNORECASE)
_LOOK_BACK_CHARS = 16

_IMPLIED = {
    1: "a|an|one|once|single|first",
    2: "twice|both|fortnight|second",
    3: "third",
    4: "fourth",
    5: "fifth",
    6: "sixth",
    12: "dozen|noon",
    50: "half",
}


class _Numeral(NamedTuple):
    """A number as it is written, before any scale or unit that follows it."""

    start: int
    end: int
    value: Decimal  # exact, so that 4.1 million equals 4,100,000


def quantities(text: str) -> Iterator[tuple[float, str]]:
    """Yields each number with its unit: "money", "%", "date" for a year, or the stem of a time or of the next word."""
    end = 0
    for numeral in sorted([*_in_digits(text), *_in_words(text)]):
        if numeral.start < end:
            continue  # the scale of the number before
        is_money = _before(_CURRENCY, text, numeral.start) is not None
        value, end = numeral.value, numeral.end
        if scale := _SCALE.match(text, end) or (is_money and _MONEY_SCALE.match(text, end)):
            value *= (_SCALES | _SHORT_SCALES)[scale[0].lstrip("-").strip().casefold()]
            end = scale.end()
        written, after = text[numeral.start : end], _UNIT.match(text, end)
        if written.lower() == "one" and not (after and after["time"]):
            continue  # mostly a pronoun
        yield float(value), "money" if is_money else _unit(written, after)


def numbers(text: str) -> set[float]:
    """Returns the numbers that a text states."""
    return {value for value, _ in quantities(text)}


def implied_numbers(text: str) -> set[float]:
    """Returns the stated numbers, those that words such as "twice" imply, and each hour of the day on both clocks."""
    implied = {float(value) for value, words in _IMPLIED.items() if re.search(rf"\b(?:{words})\b", text, re.I)}
    hours = {float(hour) - 12 for hour in re.findall(r"\b(1[3-9]|2[0-3]):\d\d", text)}
    hours |= {float(hour) + 12 for hour in re.findall(r"\b(\d\d?)(?::\d\d)?\s?p\.?m\b", text, re.IGNORECASE)}
    return numbers(text) | implied | hours


def _unit(written: str, after: re.Match[str] | None) -> str:
    if after and after["percent"]:
        return "%"
    if after and after["time"]:
        return "".join(stems(after["time"]))
    if _YEAR.fullmatch(written):
        return "date"
    return "".join(stems(after["word"])) if after else ""


def _in_digits(text: str) -> Iterator[_Numeral]:
    for match in _DIGITS.finditer(text):
        yield _Numeral(*match.span(), Decimal(match["digits"].replace(",", "")))


def _in_words(text: str) -> Iterator[_Numeral]:
    """Finds the numbers that are spelled out in English, but no ordinals."""
    range_ands = {match.start("and") for match in _AND_OF_A_RANGE.finditer(text)}
    tokens = list(_TOKEN.finditer(well_formed(text)))
    words = ["," if token.start() in range_ands else token[0].lower() for token in tokens]
    end = 0
    for start, first in enumerate(words):
        if start < end or _value_of(first) is None:
            continue
        value, end = _longest_number(words, start)
        if value % 10 == 0 and value >= 20 and _ENDS_AN_ORDINAL.match(text, tokens[end - 1].end()):
            continue
        if first in _SCALES:
            article = _before(_ARTICLE, text, tokens[start].start())
            if not article:
                continue  # "several hundred" and "per million" state no number
            if article["half"]:
                value /= 2
            elif article["quarter"]:
                value /= 4
        yield _Numeral(tokens[start].start(), tokens[end - 1].end(), value)


def _longest_number(words: list[str], start: int) -> tuple[Decimal, int]:
    """The value of the most words from `start` that make one number, and the index after them."""
    spelled, end = words[start], start + 1
    while spelled != "zero" and end < len(words):
        following = end + (words[end] == "and" and words[end - 1] in _SCALES)
        if following == len(words) or _value_of(longer := f"{spelled} {words[following]}") is None:
            break
        spelled, end = longer, following + 1
    decimals = ""
    if words[end : end + 1] == ["point"]:
        while end + 1 + len(decimals) < len(words) and (digit := _value_of(words[end + 1 + len(decimals)])) in range(
            10
        ):
            decimals += str(digit)
    return Decimal(f"{_value_of(spelled)}.{decimals}"), end + (decimals != "") + len(decimals)


@lru_cache(maxsize=50_000)
def _value_of(spelled: str) -> int | None:
    """This is the one call that text2num 2 and 3 share. Intel Macs have no wheel of 3."""
    last_word = spelled.rpartition(" ")[2]
    if not last_word.isalpha() or _NO_NUMBER.fullmatch(last_word):
        return None
    try:
        return int(text2num(spelled, "en"))
    except ValueError:
        return None


def _before(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, offset - _LOOK_BACK_CHARS), offset)
