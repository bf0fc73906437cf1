import json
from statistics import fmean

import pytest

from openbook import Document, KnowledgeBase
from tests.conftest import HANDBOOK
from tests.support.pdfs import pdf_of


def test_a_fact_is_a_span_in_the_sources_own_sentence(handbook):
    *pieces, answer = handbook.stream("How many days of annual leave do I get?")
    assert "".join(pieces) == answer.text == "Full-time staff get 25 days of paid annual leave a year. [1]"
    assert answer.short.startswith("25")
    [citation] = answer.citations
    assert citation.quote == handbook.get(citation.doc_id).text[citation.start : citation.end]
    assert answer.passages[citation.number - 1].doc_id == citation.doc_id
    assert 0.5 < answer.confidence <= 1


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("how do i propose a decision", ["1. Write a one-page", "4. If it is accepted"]),
        ("can i fly business class", ["We never pay for business class."]),
        (
            "Who owns the van fleet decision?",
            ["| Reference | Date | Subject | Owner |", "| **DEC-0055** | **12 January"],
        ),
        ("working abroad", ["up to 20 working days", "overlap with core hours"]),
        ("What equipment will IT lend me?", ["27-inch monitor", "headset"]),
    ],
)
def test_each_kind_of_question_gets_its_kind_of_answer(handbook, question, parts):
    answer = handbook.ask(question)
    assert [part for part in parts if part not in answer.text] == []
    assert "**DEC-0051" not in answer.text


@pytest.mark.parametrize("question", ["What is the capital of Australia?", "sabbatical", "What did DEC-0071 decide?"])
def test_a_refusal_says_so_and_keeps_the_nearest_passages(handbook, question):
    answer = handbook.ask(question)
    assert (answer.refused, answer.short, answer.citations, len(answer.passages)) == (True, None, [], 5)
    assert answer.text.startswith(("I found nothing on this.", "I'm not sure that the documents answer this."))
    assert answer.reason
    assert 0 <= answer.confidence < 0.4


@pytest.mark.parametrize(("threshold", "is_read"), [(0.8, False), (0, True)])
def test_an_excerpt_far_under_the_threshold_is_not_read(tmp_path, threshold, is_read):
    with KnowledgeBase(tmp_path, min_confidence=threshold) as kb:
        kb.add([Document("lunch", "Lunch is served in the canteen.")])
        stages = {stage.name for stage in kb.ask("How much does lunch cost in the canteen?").trace.stages}
    assert ("selector" in stages, "reader" in stages) == (True, is_read)


def test_steps_that_span_chunks_come_back_whole(tmp_path):
    steps = "\n".join(f"{n}. Turn valve number {n} fully to the left and wait for the gauge." for n in range(1, 25))
    with KnowledgeBase(tmp_path, chunk_tokens=48, k=1) as kb:
        kb.add([Document("boiler", f"# Draining the boiler\n\nTo drain the boiler:\n\n{steps}")])
        assert steps in kb.ask("How do I drain the boiler?").text


def test_a_row_far_down_a_table_comes_with_its_header(tmp_path):
    rows = "".join(f"| Town{n} | £{100 + n} |\n" for n in range(80))
    with KnowledgeBase(tmp_path, chunk_tokens=64) as kb:
        kb.add([Document("hotels", f"| City | Hotel limit |\n| --- | --- |\n{rows}| Lisbon | £95 |")])
        answer = kb.ask("What is the hotel limit in Lisbon?")
    assert answer.text == "| City | Hotel limit |\n| --- | --- |\n| Lisbon | £95 | [1]"
    assert answer.short == "£95"


@pytest.mark.parametrize("number", [104, 131, 166])
def test_a_numbered_name_picks_its_own_row(kb, number):
    rows = "".join(f"| Pump {n} | B{n % 9} | {n * 7} |\n" for n in range(100, 170))
    kb.add([Document("stores", f"# Stores\n\n| Part | Bin | Stock |\n| --- | --- | --- |\n{rows}")])
    [citation] = kb.ask(f"What is the stock of Pump {number}?").citations
    assert citation.quote == f"| Pump {number} | B{number % 9} | {number * 7} |"


def test_a_citation_has_the_page_of_its_quote(kb, write):
    kb.sync(write({"a.pdf": pdf_of("Welcome to the company.", "Lunch is at noon.", "Salaries are paid on Fridays.")}))
    assert [citation.page for citation in kb.ask("When are salaries paid?").citations] == [3]


def test_a_documents_own_references_cannot_pass_for_citations(kb):
    kb.add([Document("paper", "The incubation period is five days [3].")])
    answer = kb.ask("How long is the incubation period?")
    assert (answer.text, answer.citations[0].quote[-4:]) == ("The incubation period is five days (3). [1]", "[3].")


@pytest.mark.parametrize("off", [{"reader": "none"}, {"reranker": "none"}, {"reader": "none", "rerank": False}])
def test_it_answers_and_refuses_with_models_turned_off(handbook_folder, off):
    with KnowledgeBase(handbook_folder, **off) as kb:
        assert "six months" in kb.ask("How long does probation last?").text
        assert kb.ask("What is the capital of Australia?").refused


def test_ordinary_questions_are_answered_and_the_others_refused(handbook):
    outcomes = {True: [], False: []}
    for row in map(json.loads, HANDBOOK.with_name("handbook-questions.jsonl").read_text("utf-8").splitlines()):
        answer, is_answerable = handbook.ask(row["question"]), row.get("answerable", True)
        is_right = row["answer"].lower() in " ".join(answer.text.lower().split()) if is_answerable else answer.refused
        outcomes[is_answerable].append(is_right)
    assert fmean(outcomes[True]) >= 0.85
    assert fmean(outcomes[False]) >= 0.8
