"""Pages written for a site generator are read as its visitors would see them."""

import pytest

TABS = "# Setup\n\n## Linux\n\nUse /etc/app.\n\n## Mac\n\nUse ~/Library.\n\n# Setup\n\nThen restart."


@pytest.mark.parametrize(
    ("name", "tabs"),
    [
        (
            "a.mdx",
            'import Tabs from "@theme/Tabs";\n\n<Tabs groupId="os">\n  <TabItem value="l" label="Linux" default>\n'
            '    Use /etc/app.\n  </TabItem>\n  <TabItem value="Mac">Use ~/Library.</TabItem>\n</Tabs>',
        ),
        (
            "a.md",
            "<Tabs values={[\n  {label: 'Linux', value: 'l'},\n  {label: 'Mac', value: 'm'}\n]}>\n"
            '<TabItem value="l">Use /etc/app.</TabItem>\n<TabItem value="m">Use ~/Library.</TabItem>\n</Tabs>',
        ),
        (
            "a.md",
            '{{< tabs "os" >}}\n{{< tab "Linux" >}} Use /etc/app. {{< /tab >}}\n{{% tab name="Mac" %}}\n'
            "Use ~/Library.\n{{% /tab %}}\n{{< /tabs >}}",
        ),
        (
            "a.md",
            "{% tabs os %}\n{% tab os Linux %}\nUse /etc/app.\n{% endtab %}\n{% tab os Mac %}\nUse ~/Library.\n"
            "{% endtab %}\n{% endtabs %}",
        ),
        (
            "a.md",
            "````{tab-set}\n```{tab-item} Linux\n:sync: a\nUse /etc/app.\n```\n\n```{tab-item} Mac\n"
            "Use ~/Library.\n```\n````",
        ),
        (
            "a.md",
            "::::{tab-set}\n:::{tab-item} Linux\n:sync: a\nUse /etc/app.\n:::\n:::{tab-item} Mac\n"
            "Use ~/Library.\n:::\n::::",
        ),
        ("a.md", '=== "Linux"\n\n    Use /etc/app.\n\n=== "Mac"\n    Use ~/Library.'),
        ("a.rst", ".. tabs::\n\n   .. tab:: Linux\n\n      Use /etc/app.\n\n   .. tab:: Mac\n\n      Use ~/Library."),
        ("a.adoc", "[tabs]\n====\nLinux::\n+\n--\nUse /etc/app.\n--\n\nMac:: Use ~/Library.\n===="),
        (
            "a.html",
            "<div><ul role=tablist><li role=tab>Linux<li role=tab>Mac</ul><div><div role=tabpanel>Use /etc/app.</div>"
            "<div role=tabpanel hidden>Use ~/Library.</div></div></div>",
        ),
        (
            "a.html",
            "<div><input type=radio checked><label class=sd-tab-label>Linux</label><div class=sd-tab-content>"
            "Use /etc/app.</div><input type=radio><label class=sd-tab-label>Mac</label><div class=sd-tab-content>"
            "Use ~/Library.</div></div>",
        ),
    ],
)
def test_each_tab_is_a_section_and_what_follows_is_in_none(read_as, name, tabs):
    heading = {"a.rst": "Setup\n=====", "a.html": "<h1>Setup</h1>", "a.adoc": "= Setup"}.get(name, "# Setup")
    assert read_as(name, f"{heading}\n\n{tabs}\n\nThen restart.").text == TABS


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("It needs <!-- 2 GB --> 8 GB.", "It needs 8 GB."),
        ("One.\n\n{/* It needs\n\n2 GB. */}\n\nTwo.", "One.\n\nTwo."),
        ("One\n<!--\n```\nold\n```\n-->\ntwo.", "One\ntwo."),
        ("One.\n\n{% comment %}\nOld.\n{% endcomment %}\n\nTwo.", "One.\n\nTwo."),
        ("{{/* Old. */}}\n[//]: # (Older.)\nNew.", "New."),
        ("(intro)=\n% Old.\nSee {ref}`the rules <rules>` on 10{sup}`5`.", "See the rules on 10^5."),
        ("## Export data {#export-data}\n\nWrite {#if ready}\n", "## Export data \n\nWrite {#if ready}\n"),
        ('See [leave]({{< relref "/hr/leave.md" >}}).\n{: .lead }\n', "See [leave](/hr/leave.md).\n"),
        ("See [leave]({{ site.baseurl }}/leave) or {{ site.help_email }}.", "See [leave](/leave) or [help_email]."),
        ('Ask in {% slack_channel "travel" %} first.', "Ask in travel first."),
        ("---\nid: 7\n---\nRoom {{ page.id }}, or {{< param id >}}.", "Room 7, or 7."),
        ("It is {% if pro %}9{% else %}5{% endif %}.", "It is (If pro) 9(Otherwise) 5."),
        ("Write {% raw %}{% if a %}{% endraw %} here.", "Write {% if a %} here."),
        ('{{< figure src="a.png" caption="The van" >}}', "The van"),
        ("It is ~~900~~ 650, or <del>9</del> 6, for 10<sup>5</sup>.", "It is 650, or 6, for 10^5."),
        (":::warning[Data loss]\n\nBack up first.\n\n:::\nGo.", "Warning (Data loss): Back up first.\n\nGo."),
        ("```{note}\nBack up first.\n```\n\nGo.", "Note: Back up first.\n\nGo."),
        ("!!! tip\n\n    Back up first.\n\nGo.", "Tip: Back up first.\n\nGo."),
        ("{{< hint danger >}}\nBack up first.\n{{< /hint >}}\nGo.", "Danger: Back up first.\n\nGo."),
        ("1. Stop.\n\n   <Note>\n     Wait.\n   </Note>\n\n2. Go.", "1. Stop.\n\n   Note: Wait.\n\n2. Go."),
        ('<Accordion title="Is it free?">\nYes.\n</Accordion>', "Is it free? Yes."),
        ('Use <Tooltip tip="x">the API</Tooltip> <Icon name="a" /> now.', "Use the API now."),
        ("{% highlight sh %}\nls {{ a }}\n{% endhighlight %}", "```sh\nls {{ a }}\n```"),
        ("```{code-block} sh\n:caption: On a Mac\nls\n```", "On a Mac:\n\n```sh\nls\n```"),
        ("```{list-table}\n:header-rows: 1\n* - A\n  - B\n* - 1\n  - 2\n```", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        (
            "<CodeGroup>\n```sh On Linux\nls\n```\n```bat Windows\ndir\n```\n</CodeGroup>",
            "## On Linux\n\n```sh\nls\n```\n\n## Windows\n\n```bat\ndir\n```",
        ),
    ],
)
def test_marks_go_and_what_they_show_stays(read_as, source, shown):
    assert read_as("a.md", source).text.rstrip() == shown.rstrip()


@pytest.mark.parametrize(
    "source",
    [
        "Write `<!-- a -->`, `{% if a %}` or ``{{< b >}}``.",
        "```html\n<!-- a -->\n<Tabs></Tabs>\n{{ site.url }}\n```",
        "- ```html\n  <!-- a -->\n  ```",
        "Like this:\n\n    <!-- a -->\n    {% if a %}\n\nDone.",
        "Type <Your name> into a List<String>, and {{ .Prompt }} or {{ name }} into the template.",
        "% ls\nimport duties are 5%.\nexport controls apply.",
        "```{r setup}\nx <- 1\n```",
        "It takes ~5 or ~~ 6 days.\n\n~~~\na\n~~~",
        "A comment <!-- that never ends.",
    ],
)
def test_what_only_looks_like_a_mark_stays(read_as, source):
    assert read_as("a.md", source).text == source


def test_an_included_file_is_named(read_as):
    document = read_as("a.md", "Text.\n\n{% include rates.html year=2026 %}\n\n```{include} more.md\n```\n")
    assert document.text.strip() == "Text."
    assert "rates.html, more.md" in document.warnings[0]


def test_front_matter_for_tools_is_neither_text_nor_an_error(read_as):
    fields = "$schema: ./page.json\ncSpell: ignore dotgov\nurl: /about/\nowner: Ann"
    document = read_as("a.md", f"---\n{fields}\n---\nText.")
    assert document.text == "Owner: Ann\n\nText."
    assert {"$schema", "url"}.isdisjoint(document.metadata)
    assert read_as("a.md", "---\nurl: https://example.com/a\n---\nText.").metadata["url"] == "https://example.com/a"
