import pytest

from openbook.text.dates import TOP, date_in_name, parse_date, stated_date


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T09:00",
        "2026年3月14日",
        "Saturday, the 14th of March 2026",
        "Mar. 14, 2026",
        "14. März 2026",
        "14 de marzo de 2026",
        "14/03/2026",
        "3/14/2026",
    ],
)
def test_ways_to_write_a_date(text):
    assert parse_date(text) == "2026-03-14"


@pytest.mark.parametrize(
    "text",
    ["", "01/02/2024", "30 February 2026", "2026-13-01", "March 2026", "1 May 20266", "on 1 May 2026", "1 MAİ 2026"],
)
def test_what_is_no_sure_date(text):
    assert parse_date(text) is None


def test_a_day_equal_to_its_month_is_not_ambiguous():
    assert parse_date("02/02/2024") == "2024-02-02"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("leave-2026-03-01.md", "2026-03-01"),
        ("minutes_20260301.txt", "2026-03-01"),
        ("report 2026.03.pdf", "2026-03"),
        ("Policy_2024.pdf", "2024"),
        ("2023-vs-2024.md", None),
        ("invoice-120245.pdf", None),
        ("iso-9001.pdf", None),
        ("RFC 2045", None),
        ("rfc2026", None),
        ("Invoice #2019", None),
        ("Vision 2049", None),
        ("Travel 0a1b2019c3d4e5f6", None),
        ("ISO 9001 audit 2024", "2024"),
        ("FY2024 uniform 2024", "2024"),
        ("Invoice 2026-03-01", "2026-03-01"),
    ],
)
def test_date_in_name(name, expected):
    assert date_in_name(name) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Effective date:** 1 March 2026", "2026-03-01"),
        ("Owner: HR | Last updated 1 March 2026", "2026-03-01"),
        ("Created: 1 May 2020\nEffective: 1 March 2026", "2026-03-01"),
        ("Due date: 1 March 2026", None),
        ("The office was updated on 1 March 2026.", None),
        ("\n" * TOP + "Date: 1 March 2026", None),
    ],
    ids=lambda value: str(value).strip(),
)
def test_stated_date(text, expected):
    assert stated_date(text) == expected
