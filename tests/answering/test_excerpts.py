"""How much is quoted around the statement that answers. No model is needed."""

import pytest

from openbook import Passage
from openbook.answering.extractive.excerpts import LONGEST_ANSWER, cut_excerpt
from openbook.answering.extractive.quotes import quote_of
from openbook.answering.passages import NumberedPassage
from openbook.text.inline import without_markup, without_tags

LONG_LIST = "".join(f"- Item number {n} of a list that goes on and on\n" for n in range(40))
TABLE = "| City | Limit |\n| --- | --- |\n| Leeds | £90 |\n"


def quoted(text, answer, *, heading="", is_how_to=False):
    passage = NumberedPassage(1, Passage("doc", 0, len(text), text, heading=heading))
    probabilities = [float(answer in statement.text) for statement in passage.statements]
    quote = quote_of(cut_excerpt(passage, probabilities, LONGEST_ANSWER, is_how_to=is_how_to))
    for citation in (quote.citation, *quote.citations_above):
        assert citation.quote == text[citation.start : citation.end]
    return quote.text.removesuffix("[1]").rstrip()


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("Cats stay home. Dogs are welcome. Lunch is at noon.", "Dogs", "Dogs are welcome."),
        (
            "Dogs are welcome. However, not on Fridays. Lunch is free.",
            "Dogs",
            "**Dogs are welcome.** However, not on Fridays.",
        ),
        ("Hello there all. Dogs are welcome. They need a lead.", "lead", "Dogs are welcome. **They need a lead.**"),
        ("Can I park here? Only at night. Lunch is free.", "night", "Can I park here? **Only at night.**"),
        (
            "We never pay for:\n\n- Fines\n- Commutes\n\nAsk us.",
            "Commutes",
            "We never pay for:\n\n- Fines\n- **Commutes**",
        ),
        ("We never pay for:\n\n- Fines\n- Taxis\n\nAsk us.", "never", "**We never pay for:**\n\n- Fines\n- Taxis"),
        (
            "To start it, run:\n\n```\nup calls[0]\n```\n\nBye now.",
            "start",
            "**To start it, run:**\n\n```\nup calls[0]\n```",
        ),
        ("Hi there all. Run this:\n\n```\nup\n```", "up", "Run this:\n\n```\nup\n```"),
        (f"{TABLE}| York | £80 |", "York", f"{TABLE}| **York** | **£80** |"),
        ('The <span class="x">Customer</span> pays `<b>`.', "pays", "The Customer pays `<b>`."),
    ],
)
def test_a_quote_has_what_it_needs_and_no_more(text, answer, expected):
    assert quoted(text, answer) == expected


def test_an_item_of_a_long_list_comes_under_its_heading_and_lead_in():
    text = f"We never pay for:\n\n{LONG_LIST}- Your commute"
    assert quoted(text, "commute", heading="Travel > Limits") == "Limits\n\nWe never pay for:\n\n- Your commute"


def test_a_nested_item_comes_under_its_own_parent():
    nested = "".join(f"  {line}\n" for line in LONG_LIST.splitlines())
    text = f"- Paid:\n  - Trains\n- Not paid:\n{nested}  - Your commute"
    assert quoted(text, "commute") == "- Not paid:\n\n- Your commute"


def test_long_steps_come_whole_only_for_a_how_to_question():
    steps = "\n".join(f"{n}. Turn valve number {n} fully to the left and wait for the gauge." for n in range(1, 25))
    text = f"To drain the boiler:\n\n{steps}"
    assert steps in quoted(text, "drain", is_how_to=True)
    assert (
        quoted(text, "number 20 ")
        == "To drain the boiler:\n\n20. Turn valve number 20 fully to the left and wait for the gauge."
    )


@pytest.mark.parametrize(
    ("likely", "wanted"),
    [(range(1, 25), range(1, 25)), (range(5, 25), range(1, 25)), (range(20, 21), [20]), (range(12, 15), [12, 13, 14])],
)
def test_long_steps_are_cut_only_where_a_few_of_them_answer(likely, wanted):
    steps = [f"{n}. Turn valve number {n} fully to the left and wait for the gauge." for n in range(1, 25)]
    text = "\n".join(["To drain the boiler:\n", *steps])
    passage = NumberedPassage(1, Passage("doc", 0, len(text), text))
    probabilities = [float(n * (n in likely)) for n in range(25)]
    excerpt = cut_excerpt(passage, probabilities, LONGEST_ANSWER, is_how_to=True)
    assert [n for n, step in enumerate(steps, 1) if step in text[excerpt.start : excerpt.end]] == list(wanted)


def test_a_line_of_long_code_stays_code():
    code = "\n".join(f"option_{n} = {n}" for n in range(100))
    assert quoted(f"```ini\n{code}\n```", "option_70 ") == "```ini\noption_70 = 70\n```"


@pytest.mark.parametrize(
    ("text", "for_models", "for_people"),
    [
        ("See [the form](https://x.example/a_(b)).", "See the form.", "See [the form](https://x.example/a_(b))."),
        ("<b>Now</b> or<br>never", "Now or never", "Now or never"),
        ("Run <model> if a < b [1] (see above)", *["Run <model> if a < b [1] (see above)"] * 2),
    ],
)
def test_markup_is_hidden(text, for_models, for_people):
    assert (without_markup(text), without_tags(text)) == (for_models, for_people)
