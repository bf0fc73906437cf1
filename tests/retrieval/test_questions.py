"""Questions that name a document, follow another, have two parts, or are not in English."""

import pytest

from openbook import Document, KnowledgeBase

PARTIES = ["Acme", "Borealis", "Cobalt", "Dunmore", "Everly", "Foxglove", "Granite", "Halcyon"]
GERMAN = [
    Document("urlaub", "Die Mitarbeiter haben im Jahr dreißig Urlaubstage. Der Antrag ist bei der Leitung zu stellen."),
    Document("kantine", "Die Kantine ist von zwölf bis zwei geöffnet. In den Häusern am Fluss gibt es auch Kaffee."),
]


def contract(number, party):
    opening = f"# Services agreement\n\nThis agreement is made between Larkfield and {party} Ltd."
    terms = f"## Payment\n\nInvoices are due within {10 + number} days.\n\n"
    terms += f"## Notice\n\nThe notice period is {2 + number} weeks."
    return Document(f"contract-{number}", f"{opening}\n\n{terms}")


def after(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("contracts")) as kb:
        kb.add(contract(number, party) for number, party in enumerate(PARTIES))
        kb.add(
            Document(f"AnnualReport{year}.pdf", f"Revenue was £{year - 2000} million.") for year in range(2018, 2026)
        )
        yield kb


@pytest.mark.parametrize(
    ("question", "short"),
    [
        ("What is the notice period in the Granite contract?", "8 weeks"),
        ("In the dunmore agreement, when are invoices due?", "within 13 days"),
        ("What is the notice period under our contract with Everly?", "6 weeks"),
        ("What was the revenue in the 2022 annual report?", "£22 million"),
    ],
)
def test_a_named_document_is_searched_first(contracts, question, short):
    answer = contracts.ask(question)
    assert (answer.short, answer.conflicts, len(answer.passages)) == (short, [], 5)


def test_a_named_document_that_does_not_say_is_not_answered_from_another(contracts):
    assert contracts.ask("What was the revenue in the Granite contract?").refused


def test_a_forbidden_document_cannot_be_named(kb):
    kb.add([Document("merger", "Acme merger agreement. The price is £9m.", allow=["board"]), Document("a", "Hello.")])
    assert "merger" not in repr(kb.view([]).search("What is the price in the Acme agreement?").trace)


def test_the_newest_version_leads_unless_a_year_is_named(kb):
    years = [2023, 2026, 2021, 2024]
    kb.add(Document(str(y), f"Staff get {y - 2000} days of leave.", "Leave", {"date": f"{y}-01-01"}) for y in years)
    assert [passage.doc_id for passage in kb.search("days of leave")] == ["2026", "2024", "2023", "2021"]
    assert kb.search("days of leave in 2023")[0].doc_id == "2023"


def test_each_part_gets_its_answer_or_is_said_to_be_missing(handbook):
    both = handbook.ask("When is payday, and how long is probation?")
    assert ("26th" in both.short, "six months" in both.short) == (True, True)
    assert len({citation.doc_id for citation in both.citations}) == 2
    one = handbook.ask("How long is probation and what is the capital of Australia?")
    assert "six months" in one.text
    assert one.text.endswith("don't answer this part: what is the capital of Australia?")


@pytest.mark.parametrize(
    ("history", "question", "expected"),
    [
        (after("How long is probation?", "Six months. [1]"), "Can it be extended?", "extended once"),
        (after("What is the hotel limit in London?", "£190 [1]"), "And in North America?", "North America"),
        (after("How long is probation?", "Six months. [1]"), "When is payday?", "26th"),
    ],
)
def test_history_is_used_when_the_question_leans_on_it(handbook, history, question, expected):
    assert expected in handbook.ask(question, history=history).text


def test_history_does_not_answer_a_new_question(handbook):
    assert handbook.ask("Who is the CEO?", history=after("How long is probation?", "Six months. [1]")).refused


def test_another_language_is_stemmed_and_answered_with_the_english_models(kb):
    assert "--preset multilingual" in kb.add([*GERMAN, Document("dogs", "Dogs are welcome in the houses.")]).warnings[0]
    assert [passage.doc_id for passage in kb.search("Haus", mode="keyword")] == ["kantine"]
    assert [passage.doc_id for passage in kb.search("house dog", mode="keyword")][:1] == ["dogs"]
    assert "dreißig" in kb.ask("Wie viele Urlaubstage haben die Mitarbeiter?").text
    assert kb.ask("Wer ist der König von Spanien?").refused


def test_a_preset_is_kept_with_the_knowledge_base_and_reindex_changes_it(tmp_path):
    with KnowledgeBase(tmp_path, preset="fast", k=3) as kb:
        kb.add(GERMAN)
    with KnowledgeBase(tmp_path) as kb:
        assert kb.status().settings["rerank"] == {"value": False, "origin": "preset fast"}
        kb.reindex(preset="multilingual")
        best = kb.search("When is the cafeteria open?")[0]
        assert (best.doc_id, best.relevance > 0.5) == ("kantine", True)


def test_a_first_answer_does_not_wait_for_vectors(openbook, write, tmp_path):
    openbook("index", write({"old.md": "Bicycles are nice."}))
    write(
        {"many.md": "".join(f"# Part {n}\n\nText {n}.\n\n" for n in range(450)), "new.md": "Bicycles go in the shed."}
    )
    run = openbook("ask", "Where do bicycles go?", "docs")
    assert (run.code, "shed" in run.out, "`openbook index` finishes them" in run.err) == (0, True, True)
    assert KnowledgeBase(tmp_path / ".openbook").search("bicycles shed", rerank=False)[0].doc_id == "docs/new.md"
