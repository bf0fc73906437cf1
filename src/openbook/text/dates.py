"""Finds the dates in a text, and the one that a document gives for itself."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import takewhile

_MONTH_NAMES = (
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sep sept septembre septiembre",
    "october oct oktober octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember décembre diciembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_YEAR = r"(?P<year>\d{4})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?:the )?"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        rf"{_DAY}\.?[ -](?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
    )
]

_IN_TEXT = [
    re.compile(rf"(?<![^\W_]){form}(?![^\W_])", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/._](?P<month>\d\d?)[-/._](?P<day>\d\d?)(?:T\d\d)?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}\.?[ -](?:of |de )?{_MONTH}(?:,?[ -](?:de )?{_YEAR})?(?<!\.)",
        rf"{_MONTH} (?:the )?{_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH},?[ -](?:of |de )?{_YEAR}",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?!-\d)",
    )
]
_NEAR_DIGITS = re.compile(r"\d(?:.{0,20}\d)*")  # no date reaches further than this from its digits
_REACH_CHARS = 20
_PART_OF_A_DATE = re.compile("|".join([r"\d{4}", *sorted({name[:3] for name in _MONTHS})]))
_LEAP_YEAR = 2000
_MONTH_NAME = re.compile(rf"\b{_MONTH}(?![^\W\d_])", re.IGNORECASE)

# Best first: when a text took effect or changed says more about how current it is than when it was written.
_LABELS = (
    "effective|valid from|in force|gültig ab",
    "(?:last )?(?:updated?|revised|modified|edited|amended)|revision|stand|mis à jour le",
    "(?:last )?reviewed|published|publication|issued?|released?|posted|approved|adopted|as of",
    "dated?|(?:report|document|meeting|invoice) date|created|written|datum|fecha",
)
# A label opens a line or a field of one, so "Due date" and a date inside a sentence are not taken.
_LABELLED = [
    re.compile(
        rf"(?:^|[|·•(]|[.,;] |\d | [-–—] )[ #>-]{{0,8}}(?:date (?:of )?)?(?:{label})"
        r"(?: (?:date|on|from|as of|since|at))?[ :|–—-]{1,8}(?=(.{6,40}))",
        re.IGNORECASE | re.MULTILINE,
    )
    for label in _LABELS
]
_IN_FILE_NAME = re.compile(
    r"(?<!\d)(?P<year>19[89]\d|20[0-4]\d)"
    r"(?:[-_. ]?(?P<month>0[1-9]|1[0-2])(?:[-_. ]?(?P<day>0[1-9]|[12]\d|3[01]))?)?(?!\d)"
)
# What numbers its documents or things, so that "RFC 2045" and "Room 2010" state no year.
_SERIES = re.compile(
    r"(?:(?<![a-z])(?:rfc|iso|iec|ieee|din|bs|astm|ansi|pep|jep|kb|sop|form|invoice|inv|order|po|ticket|issue|case"
    r"|bug|pr|room|unit|part|model|item|sku|no|nr|number|id|ref|img|dsc|scan|page|build|port|error|v)[-_. ]*|# ?)$",
    re.IGNORECASE,
)
_HEX_END = re.compile(r"(?<![a-z\d])[a-f\d]{8,}$", re.IGNORECASE)
_YEARS_AHEAD = 2
TOP = 1500
"""How many characters of a document are searched for its date."""


def parse_date(text: str) -> str | None:
    """Returns the date that `text` starts with, in ISO form. None if there is none, or it is ambiguous (01/02/2024)."""
    text = " ".join(text.split())
    for form in _FORMS:
        if match := form.match(text):
            return _iso_date(match.groupdict())
    return None


def _iso_date(parts: dict[str, str]) -> str | None:
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if day <= 12 and day != month:
            return None  # either could be the month
    else:
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"].casefold(), 0)
        day = int(parts["day"])
    try:
        return date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        return None


def dates_in(text: str) -> list[tuple[int, int, str]]:
    """Finds each date's start, end and ISO form: 2026-04-03, or 2026-04 with no day, or --04-03 with no year.

    One that is ambiguous, such as 03/04/2026, is given once for each reading.
    """
    found: list[tuple[int, int, str]] = []
    for digits in _NEAR_DIGITS.finditer(text):
        taken: set[int] = set()
        reach = max(0, digits.start() - _REACH_CHARS), digits.end() + _REACH_CHARS
        for form in _IN_TEXT if _PART_OF_A_DATE.search(text[slice(*reach)].casefold()) else ():
            for match in form.finditer(text, *reach):
                is_own = match.start() < digits.end() and digits.start() < match.end()
                if is_own and taken.isdisjoint(range(*match.span())) and (readings := set(_readings(match))):
                    found += [(*match.span(), reading) for reading in readings]
                    taken.update(range(*match.span()))
    return sorted(found)


def _readings(match: re.Match[str]) -> Iterator[str]:
    parts = match.groupdict()
    if parts.get("month") == "may" and not parts["year"] and not re.search(r"\d[a-z]{2}", match[0]):
        return  # "clause 3 may apply"
    if "first" in parts:
        pairs = [(parts["first"], parts["second"]), (parts["second"], parts["first"])]
    else:
        pairs = [(parts["month"], parts.get("day", "1"))]
    for month, day in pairs:
        if iso := _iso_date({"year": parts["year"] or str(_LEAP_YEAR), "month": month, "day": day}):
            if not parts["year"]:
                yield f"-{iso[4:]}"
            else:
                yield iso if "day" in parts or "first" in parts else iso[:7]


def date_terms(iso: str) -> list[str]:
    """Returns a date, and if it is complete also its month and its day of the year, in the forms of `dates_in`."""
    return [iso[:10], iso[:7], f"-{iso[4:10]}"] if len(iso) >= len("2026-04-03") else [iso]


def without_dates(text: str, *, with_months: bool = False) -> str:
    """Blanks out the dates, and `with_months` also the names of months that stand alone."""
    for start, end, _ in dates_in(text):
        text = text[:start] + " " * (end - start) + text[end:]
    return _MONTH_NAME.sub(" ", text) if with_months else text


def with_dates_spelled_out(name: str) -> str:
    """Adds the words for a name's date in digits, which models can't read: "2026-04-03 (3 April 2026)"."""
    dates = dates_in(name)
    if len(dates) != 1 or _MONTH_NAME.search(name) or not re.fullmatch(r"\d{4}-\d\d-\d\d", dates[0][2]):
        return name
    day = date.fromisoformat(dates[0][2])
    return f"{name} ({day.day} {_MONTH_NAMES[day.month - 1].split()[0].title()} {day.year})"


def date_in_name(name: str) -> str | None:
    """Finds the one date in a file name, such as leave-2026-03-01.md. It may be only a year, or a year and month."""
    dates = set()
    for match in _IN_FILE_NAME.finditer(name):
        if match["month"] or _is_year(name, match):
            dates.add("-".join(part for part in match.group("year", "month", "day") if part))
    return dates.pop() if len(dates) == 1 else None


def _is_year(name: str, digits: re.Match[str]) -> bool:
    """Whether four digits alone are a year: not a number in a series, a part of an id, or a year far ahead."""
    before, after = name[: digits.start()], name[digits.end() :]
    is_in_id = _HEX_END.search(before + digits[0] + "".join(takewhile(str.isalnum, after))) is not None
    return not is_in_id and not _SERIES.search(before) and int(digits[0]) <= date.today().year + _YEARS_AHEAD


def stated_date(text: str) -> str | None:
    """Finds the date in a labelled line near the top, such as "Effective date: 1 March 2026"."""
    return _labelled_date(text[:TOP])


@lru_cache(1024)  # each search asks for the date of each passage's document
def _labelled_date(opening: str) -> str | None:
    with_a_year = "\n".join(line for line in opening.split("\n") if re.search(_YEAR, line))
    top = re.sub(r"[^\S\n]+", " ", re.sub("[*_]", "", with_a_year))
    for labelled in _LABELLED:
        for match in labelled.finditer(top):
            if found := parse_date(match[1]):
                return found
    return None
