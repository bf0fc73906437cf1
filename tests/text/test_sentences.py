import pytest

from openbook.text.sentences import all_statements, sentences

LONG_LINE = "This line is as long as those of a paragraph that is wrapped by"


def split(text):
    return [text[start:end] for start, end in sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Staff get 25 days.", "Is that all?", "Yes!", "5 more come later."],
        ["Dr. Smith wrote it, e.g. for visitors.", "See Fig. 3 and No. 5."],
        ["Keep it at 37 °C.", "Then cool it."],
        ["No.", "Staff said no.", "Managers ask me.", "Wait 2 h.", "Staff go home."],
        ["Meet at 11:45 a.m. Eastern, or 5 p.m. (CET).", "We shut at 6 p.m. Friday.", "Go by 7 p.m.", "HR locks up."],
        ["It is approx. 5 km away.", "See Vol. 2 for a map."],
        ['He said "Stop.', 'Now."', "Then he left."],
        ['It is 5" long.', 'It is 6" wide.'],
        ["(Ask first.)", "**Never share it.**", "It's yours."],
        ["The rates rose (b).", "These results hold."],
        ["It was shown.[1]", "Others agree."],
        ["Keep it at 34 • C for an hour.", "Warm it.", "Keep it at 25 • C."],
        ["1. Keep the receipt.", "Send it in."],
        ["Café 😀 für Zoë.", "Ça coûte 5 €.", "Добрый день.", "Fin."],
        ["A lone \ud800 half.", "A NUL \0 too.", "End."],
        ["هل هذا صحيح؟", "نعم."],
        ["Staff get 25 days.", "T"],
    ],
    ids=ascii,
)
def test_where_sentences_end(expected):
    assert split(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Call user.Name or open example.com/a?B=1 in .NET today.",
        "It costs 2.50 in version 3.1.",
        "J. K. Rowling wrote it.",
        "Bring pens, paper, etc. and a laptop.",
        "Step 1. Open it.",
        "It costs 25.",
        f"{LONG_LINE}\nAcme's editor.",
        f"{LONG_LINE}\r\n  Acme's editor.",
        f"{LONG_LINE}\n        an editor that indents each of its lines, as does\n        Acme's.",
        "A short line\nthat runs on.",
    ],
)
def test_what_stays_one_sentence(text):
    assert split(text) == [text]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_line_that_stops_short_ends_a_sentence(line_end):
    lines = ["Acme", "1 High Street", "London"]
    assert split(line_end.join(lines)) == lines


def test_chinese_needs_no_spaces():
    expected = ["你好。", "2013年他说：「对！」", "好吗？"]
    assert split("".join(expected)) == expected


def test_offsets_count_from_the_start_of_the_text():
    assert sentences("Ünë. Two. Three. Four.", 5, 16) == [(5, 9), (10, 16)]


@pytest.mark.parametrize("sentence", ["Dr. Zoë wrote rule 7, e.g. for you.", "Very " + "long " * 900 + "one."], ids=len)
def test_a_long_paragraph_is_cut_like_a_short_one(sentence):
    assert split(" ".join([sentence] * 300)) == [sentence] * 300


def test_more_text_never_undoes_a_cut():
    text = 'Dr. Smith said "Stop. It costs 2.50." (See Fig. 3. It is short.) **Done.** Ask J. K. Rowling.'
    whole = sentences(text)
    for length in range(len(text)):
        finished = sentences(text[:length])[:-1]
        assert finished == whole[: len(finished)]


def test_each_block_has_its_own_statements():
    text = "# One. Two\n\nA cat. A dog.\n\n- A hen. A fox.\n\n| A cow. A pig. |\n\n```\nx. Y\n```"
    expected = ["# One. Two", "A cat.", "A dog.", "- A hen.", "A fox.", "| A cow. A pig. |", "```", "x. Y", "```"]
    assert [text[start:end] for start, end in all_statements(text)] == expected
