import pytest

from openbook.text.outline import fenced_code, outline, slices, trim

DISCLAIMER = 'THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY\nKIND, EXPRESS OR IMPLIED.'


def blocks_of(text):
    return [(block.kind, text[block.start : block.end]) for block in outline(text)]


@pytest.mark.parametrize(
    ("text", "level", "label"),
    [
        ("# Leave", 1, "Leave"),
        ("### Leave ###", 3, "Leave"),
        ("## C#", 2, "C#"),
        ("## **LEAVE**", 2, "LEAVE"),
        ("# Leave | Pay\n---|---", 1, "Leave | Pay"),
        ("Leave\n=====", 1, "Leave"),
        ("LEAVE\n-----", 2, "LEAVE"),
        ("1. Scope\n--------", 2, "1. Scope"),
        ("ANNUAL LEAVE\n\nStaff get 25 days.", 7, "ANNUAL LEAVE"),
        ("ANNUAL LEAVE:\nStaff get 25 days.", 7, "ANNUAL LEAVE"),
        ("ANNUAL LEAVE\nA year has 25 days.", 7, "ANNUAL LEAVE"),
        ("ANNUAL LEAVE\n- 25 DAYS", 7, "ANNUAL LEAVE"),
        ("        ANNUAL LEAVE", 7, "ANNUAL LEAVE"),
        ("2. ANNUAL LEAVE\n\nStaff get 25 days.", 7, "2. ANNUAL LEAVE"),
        ("**Who decides?**\nHR does.", 8, "Who decides?"),
    ],
)
def test_headings(text, level, label):
    first = next(outline(text))
    assert (first.kind, first.level, first.label) == ("heading", level, label)


@pytest.mark.parametrize(
    "text",
    [
        DISCLAIMER,
        "PROVIDED WITHOUT WARRANTY\nOF ANY KIND.",
        "PROVIDED WITHOUT WARRANTY OF\nANY KIND, unless the law says otherwise.",
        "PROVIDED WITHOUT WARRANTY\nunless the law says otherwise.",
        "THE SOFTWARE IS PROVIDED WITHOUT WARRANTY OF ANY KIND, AND BY\nAcme alone.",
        "**Never**\nshare a password.",
        "DO NOT ENTER.",
        "OWNER: HR",
        "OK",
        "#hashtag",
        "#",
        "# " + "long " * 50,
        "    # an indented comment",
        "Regards\n--",
        "Two lines of\nwrapped prose\n---",
        "    Indented prose in a text file\n    is not code.",
        "    Only the first line\nis indented.",
        "It was founded in\n2019. It grew.",
        "2019. A good year.",
        "The limit is\n12. That is all.",
        "Leave\n– as agreed – is paid.",
        "7.\nHow do I pay?",
        "Either this | or that",
        "* * *",
        "[1]: https://example.com",
        "<div>\nMarkup\n</div>",
    ],
)
def test_what_only_looks_like_another_block_is_a_paragraph(text):
    assert blocks_of(text) == [("paragraph", text.strip())]


@pytest.mark.parametrize(
    ("items", "between"),
    [
        (["- One", "- Two\n  wrapped", "* Three"], "\n"),
        (["- One", "- Two"], "\n\n"),
        (["- One", "- Nested"], "\n  "),
        (["- One", "- Two", "- Three"], "\n        "),
        (["• One", "▪ Two", "– Three"], "\n"),
        (["(a) One", "(b) Two\nwrapped"], "\n"),
        (["a) One", "b) Two"], "\n\n"),
        (["Step 1: Open it", "Step 2: Close it"], "\n"),
        (["1. One", "(a) Nested", "2. Two"], "\n"),
        (["1. USB", "2. HDMI"], "\n"),
        (["1. One\n\n  More on one", "2. Two"], "\n\n"),
        (["• One\n\n  More on one", "• Two"], "\n\n"),
        (["1. Set:\n   ```yaml\n   - no item\n   ```", "2. Two"], "\n"),
    ],
)
@pytest.mark.parametrize("lead_in", ["", "Do this:\n", "Do this:\n    ", "Do this:\n\n"])
def test_items(lead_in, items, between):
    text = f"{lead_in}{between.join(items)}\n\nAfter."
    [block] = [block for block in outline(text) if block.kind == "list"]
    assert [text[start:end] for start, end in block.parts] == items
    assert blocks_of(text)[-1] == ("paragraph", "After.")


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("4. Four\n5. Five", "list"),
        ("(c) Three\n(d) Four", "list"),
        ("1. One\n\n2. LEAVE\n\n    Staff get 25 days.", "list heading paragraph"),
        ("- One\n# Title", "list heading"),
        ("- One\n| a | b |", "list table"),
        ("Rates:\n| a | b |\n|---|---|\n| 1 | 2 |\nAfter.", "paragraph table paragraph"),
        ("Run:\n```\n# comment\n\n- x\n```\nAfter.", "paragraph code paragraph"),
        ("````\n```\n````\nAfter.", "code paragraph"),
        ("~~~\nnever closed\n\n# comment", "code"),
        ("One.\n\u00a0\x0c\nTwo.", "paragraph paragraph"),
        ("\0\n\n# Title\0", "paragraph heading"),
        ("- " * 500 + "deep\n\n# Title", "list heading"),
        ("".join("  " * depth + "- deep\n" for depth in range(60)) + "\n# Title", "list heading"),
        (">" * 500 + " deep\n\n# Title", "paragraph heading"),
        (" \n\t\n", ""),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_where_blocks_end(text, kinds, line_end):
    assert [kind for kind, _ in blocks_of(text.replace("\n", line_end))] == kinds.split()


@pytest.mark.parametrize(
    "start", ["Pay", "PAY", "Zoë\x0c", "a)", "Step 2.", "1.", "-", "#", "|", "```", " Pay", "**Pay"]
)
@pytest.mark.parametrize("end", ["is due.", "IS DUE!", "IS DUE", "is | due,", "is due. ", "is due**", "due |"])
def test_a_line_is_the_same_block_with_and_without_its_line_end(start, end):
    assert list(outline(f"{start} {end}")) == list(outline(f"{start} {end}\n"))


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("| City | Limit |\n| --- | --: |\n| Oslo | 90 |", "| City | Limit |"),
        ("City | Limit\n--- | ---\nOslo | 90", "City | Limit"),
        ("| Oslo | 90 |\n| Rome | 70 |", ""),
        ("| OSLO | 90 |", ""),
    ],
)
def test_tables(text, header):
    [block] = outline(text)
    assert (block.kind, block.label) == ("table", header)
    assert [text[start:end] for start, end in block.parts] == text.split("\n")


def test_fenced_code_is_found_inside_lists_too():
    text = "`not this`\n\n```\none\n```\n\n- Item\n  ~~~\n  two\n  ~~~\n"
    assert [text[start:end] for start, end in fenced_code(text)] == ["```\none\n```", "~~~\n  two\n  ~~~"]


@pytest.mark.parametrize(("text", "expected"), [(" a b\n", (1, 4)), ("ab", (0, 2)), ("  ", (2, 2))])
def test_trim(text, expected):
    assert trim(text, 0, len(text)) == expected


@pytest.mark.parametrize(
    ("text", "size", "expected"),
    [
        ("one two three", 8, ["one two", "three"]),
        ("one two", 7, ["one two"]),
        ("abcdefg", 3, ["abc", "def", "g"]),
        ("ab", 0, ["a", "b"]),
        ("     ", 2, []),
    ],
)
def test_slices(text, size, expected):
    assert [text[start:end] for start, end in slices(text, 0, len(text), size)] == expected
