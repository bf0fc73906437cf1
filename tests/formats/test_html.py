import pytest


@pytest.fixture
def markdown(read_as):
    return lambda html: read_as("a.html", html).text


def test_blocks(markdown):
    html = """<h2>Set<em>up</em></h2><p>One
        &amp; two<br>10<sup>2</sup></p><p># not a heading</p>
        <ol start=3><li><p>First</p><ul><li>Inner</ul><li>Second</ol>
        <pre><code class="language-py">if a:\n    b()</code></pre>"""
    assert markdown(html).split("\n\n") == [
        "## Setup",
        "One & two\n10^2",
        "\\# not a heading",
        "3. First\n   - Inner\n4. Second",
        "```py\nif a:\n    b()\n```",
    ]


def test_boilerplate_is_left_out(markdown):
    html = """<a href="#main">Skip to content</a><nav>Home</nav><script>x()</script><style>p {}</style>
        <div class="sidebar"><a href="a">News</a> <a href="b">Jobs</a></div><div class="cookie-banner">Accept</div>
        <main><header><h1>Lunch</h1><a href="de">Deutsch</a> <a href="fr">Français</a></header>
        <div class="menu">Soup</div><p hidden>Secret</p><div class="tab-pane" hidden>Salad</div></main>
        <footer>Copyright</footer>"""
    assert markdown(html) == "# Lunch\n\nSoup\n\nSalad"


def test_an_unclosed_menu_does_not_take_the_page(markdown):
    assert "Real text." in markdown("<p>Logo</p><nav><a href=a>Home</a><p>" + "Real text. " * 100)


def test_merged_cells_are_repeated(markdown):
    html = """<table><caption>Rates</caption>
        <tr><th rowspan=2>City<th colspan=2>Limit<tr><th>Hotel<th>Meals
        <tr><td rowspan=2>Oslo<td>200<td>a|b<tr><td colspan=2><p>Ask</p><p>HR</p></table>"""
    assert markdown(html).splitlines() == [
        "Rates",
        "",
        "| City | Limit Hotel | Limit Meals |",
        "| --- | --- | --- |",
        "| Oslo | 200 | a\\|b |",
        "| Oslo | Ask HR | Ask HR |",
    ]


def test_layout_tables_are_unwrapped(markdown):
    html = "<table><tr><td>Side<td><h1>Title</h1><table><tr><td>a<td>b<tr><td>1<td>2</table></table>"
    assert markdown(html) == "Side\n\n# Title\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


def test_huge_spans_stay_small(markdown):
    assert len(markdown("<table><tr><td colspan=999999999 rowspan=999999999>a<td>b<tr><td>c</table>")) < 100


@pytest.mark.parametrize("opening", ["<div>", "<b>", "<ul><li>", "<table><tr><td>"])
def test_deep_nesting(markdown, opening):
    assert markdown(opening * 1000 + "Deep").endswith("Deep")


def test_title_and_date(read_as):
    head = '<title> The\nTitle </title><meta property="article:published_time" content="2025-04-02T10:00:00Z">'
    document = read_as("a.html", f"{head}<h1>Other</h1>")
    assert (document.title, document.metadata["date"]) == ("The Title", "2025-04-02")
    assert read_as("a.html", "<title>Untitled</title><h1>Other</h1>").title == "Other"


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8"])
def test_the_declared_charset_counts_unless_it_is_wrong(markdown, encoding):
    assert markdown('<meta charset="koi8-r"><p>Да</p>'.encode(encoding)) == "Да"


def test_xhtml_with_a_self_closed_script(markdown):
    assert markdown('<html><head><script src="a.js"/></head><body><p>Text</p></body></html>') == "Text"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>It is <s>900</s> <del>800</del> <ins>650</ins>.", "It is 650."),
        ('<p>It is <span style="text-decoration: line-through">900</span> 650.', "It is 650."),
        ("<style>p{margin:0}.c1,.c2{text-decoration:line-through}</style><p>It is <b class=c2>9</b> 6.", "It is 6."),
        ('<p>It is <span style="text-decoration: underline">900</span>.', "It is 900."),
        (
            "<p>£450<sup>2</sup> for 3 m<sup>2</sup> on the 1<sup>st</sup><sup>[4]</sup>",
            "£450[^2] for 3 m^2 on the 1st[4]",
        ),
        ("<p>10⁵ of CO<sub>2</sub>, or 101<sub>2</sub>, or 2<sup>n+1</sup>", "10^5 of CO2, or 101_2, or 2^(n+1)"),
        ("<p>Cut it to 1<sup>1</sup>⁄<sub>4</sub> inch.", "Cut it to 1 1⁄4 inch."),
        ("<p><input type=radio> Yes <input type=radio checked> No", "[ ] Yes [x] No"),
        ("<p><input type=checkbox name=portable checked> Portable", "[x] Portable"),
        ("<p><input type=checkbox class=nav-toggle> Contents", "Contents"),
        ("<style>.up{vertical-align:super}</style><p>10<sup class=up>5</sup>", "10^5"),
        ("<p>Risk: <select><option>Low<option selected>High</select>", "Risk: High"),
    ],
)
def test_what_is_shown_by_its_look(read_as, html, text):
    document = read_as("a.html", html)
    assert document.text == text
    assert bool(document.warnings) == ("It is 6" in text)


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (
            "<tr><td><td colspan=2>2025<tr><td>Site<td>Plan<td>Cost<tr><td>Oslo<td>1<td>2",
            "| Site | 2025 Plan | 2025 Cost |",
        ),
        ("<tr><td>Site<td colspan=2>Name<tr><td>Oslo<td>Ann<td>Lee<tr><td>Rome<td>Bo<td>Ek", "| Site | Name | Name |"),
        ("<tr><td><td colspan=2>Open<tr><td>Oslo<td>Yes<td>No<tr><td>Rome<td>No<td>No", "|  | Open | Open |"),
        ("<tr><td><td colspan=2>Range<tr><td>Oslo<td>1<td>2<tr><td>Rome<td>3<td>4", "|  | Range | Range |"),
    ],
)
def test_only_a_row_of_labels_joins_the_header(markdown, rows, header):
    assert markdown(f"<table>{rows}</table>").splitlines()[0] == header
