import pytest

from openbook.errors import ReadError

GUIDE = """\
= Gateway guide
:port: 8443
:revdate: 2026-03-01

[[network]]
== Network

// It was 9000.
////
It was 80.
////
It listens on
port {port}.footnote:[Over TLS.]
ifdef::cloud[]
The cloud has none.
endif::[]

WARNING: Open it first.

. Stop it.
** gently
. Start it.
+
.On Linux
[source,sh]
----
// kept {port}
----

Terms:

Timeout:: Thirty seconds.

[TIP]
====
Restart it.
====

include::more.adoc[]
"""


def test_a_guide(read_as):
    document = read_as("a.adoc", GUIDE)
    assert document.text.split("\n\n") == [
        "# Gateway guide",
        "## Network",
        "It listens on port 8443.[^1]",
        "Warning: Open it first.",
        "1. Stop it.\n   - gently\n2. Start it.",
        "   On Linux:",
        "   ```sh\n   // kept {port}\n   ```",
        "Terms:",
        "- Timeout: Thirty seconds.",
        "Tip: Restart it.",
        "[^1]: Over TLS.",
    ]
    assert (document.title, document.metadata["date"]) == ("Gateway guide", "2026-03-01")
    assert "more.adoc" in document.warnings[0]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It is *very* _good_, **un**like `a_*b*`.", "It is very good, unlike `a_*b*`."),
        ("It is [.line-through]#900# 650 for 10^5^ of H~2~O.", "It is 650 for 10^5 of H2O."),
        (
            "See <<net,the ports>> or https://example.com/a_b_c[it].",
            "See the ports or [it](https://example.com/a_b_c).",
        ),
        ("Use snake_case_names in C++ or C#, 2 * 3 * 4 times, for {unset}.", None),
        ("Call std::sort at 10:30.", None),
        (":v: 3\n\nifeval::[{v} > 20]\nOld.\nendif::[]\nifndef::x[New.]", "New."),
    ],
)
def test_within_a_paragraph(read_as, source, text):
    assert read_as("a.adoc", source).text == (text or source)


@pytest.mark.parametrize(
    "table",
    [
        "|===\n|Site |Old rate |Old days\n\n|Oslo\n|30 pounds\n|a\n|===",
        '[cols="1,2*"]\n|===\n|Site\n|Old rate\n|Old days\n|Oslo a|30\npounds >|a\n|===',
        "|===\n.2+|Site 2+^|Old\n|rate |days\n|Oslo |30 pounds |a\n|===",
        ",===\nSite,Old rate,Old days\nOslo,30 pounds,a\n,===",
    ],
)
def test_tables(read_as, table):
    assert (
        read_as("a.adoc", table).text == "| Site | Old rate | Old days |\n| --- | --- | --- |\n| Oslo | 30 pounds | a |"
    )


def test_attributes_do_not_multiply(read_as):
    with pytest.raises(ReadError, match="attributes"):
        read_as("a.adoc", ":a: ha\n" + ":a: {a}{a}{a}\n" * 30 + "\n{a}")
