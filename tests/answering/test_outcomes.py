import pytest

from openbook import Document, KnowledgeBase
from openbook.answering.relevance import relevant
from openbook.retrieval.missing import key_terms
from openbook.types import Passage

NO_MODELS = {"embedder": "none", "reranker": "none", "reader": "none"}


def test_an_answer_has_its_features_in_the_trace(handbook):
    answer = handbook.ask("When is payday?")
    assert (answer.outcome, answer.refused, answer.closest, answer.missing) == ("answered", False, None, [])
    assert {"judgement", "relevance", "similarity"} <= answer.trace.stage("selector").details["features"][0].keys()


def test_a_doubted_answer_is_unsure_and_shows_the_closest_text(handbook_folder):
    with KnowledgeBase(handbook_folder, min_confidence=1) as kb:
        answer = kb.ask("How long is probation?")
        closest = answer.closest
        assert closest.quote == kb.get(closest.doc_id).text[closest.start : closest.end]
    assert (answer.outcome, answer.refused, answer.citations) == ("unsure", True, [])
    assert (answer.text, "six months" in closest.quote) == ("I'm not sure that the documents answer this.", True)


@pytest.mark.parametrize("sentences", [2, 40])
def test_the_closest_text_comes_with_as_much_of_its_passage_as_fits(tmp_path, sentences):
    before, after = ([f"Shelf {n} holds {thing}." for n in range(sentences)] for thing in ("paper", "toner"))
    text = " ".join([*before, "Probation lasts six months.", *after])
    with KnowledgeBase(tmp_path, **NO_MODELS, min_confidence=1, chunk_tokens=1000) as kb:
        kb.add([Document("notes", text)])
        quote = kb.ask("How long does probation last?").closest.quote
    assert f"{before[-1]} Probation lasts six months. {after[0]}" in quote
    assert min(len(text), 1150) <= len(quote) <= 1200


def test_not_found_names_the_missing_term(handbook):
    answer = handbook.ask("Is there a 401k?")
    assert (answer.outcome, answer.closest, answer.missing) == ("not_found", None, ["401k"])
    assert answer.text == "I found nothing on this. No document mentions “401k”."


@pytest.mark.parametrize(
    ("question", "is_vetoed"),
    [
        ("Can I take a sabbatical?", True),
        ("Do staff get a sabbatical?", True),
        ("Can I take unpaid leave for a sabbatical?", False),
        ("Can I take unpaid leave?", False),
    ],
)
def test_no_quote_says_yes_or_no_about_a_thing_that_no_document_names(handbook_folder, question, is_vetoed):
    with KnowledgeBase(handbook_folder, min_confidence=0, min_relevance=0) as kb:
        assert kb.ask(question).refused == is_vetoed


def test_a_term_that_only_a_hidden_document_has_is_missing(tmp_path):
    with KnowledgeBase(tmp_path, **NO_MODELS) as kb:
        kb.add([Document("a", "The merger closes in May.", allow=["board"]), Document("b", "The shop closes at six.")])
        question = "When does the merger close?"
        assert (kb.view([]).ask(question).missing, kb.ask(question).missing) == (["merger"], [])


@pytest.mark.parametrize(
    ("question", "terms"),
    [
        ("What's the 401k match?", ["401k", "match"]),
        ("My cat died in Lisbon. Am I actually allowed bereavement leave?", ["bereavement", "leave"]),
        ("Why isn't DEC-0071 there?", ["DEC-0071"]),
    ],
)
def test_key_terms_leave_out_background_and_everyday_words(question, terms):
    assert key_terms(question) == terms


def test_thanks_is_not_searched_for(handbook):
    answer = handbook.ask("Thanks!", history=[{"role": "user", "content": "When is payday?"}])
    assert (answer.refused, answer.passages, answer.trace.queries) == (True, [], [])


def test_a_clause_is_quoted_by_its_number(tmp_path):
    text = (
        "# Agreement\n\n4.1 Rent is due monthly, subject to clause 4.2.\n\n4.2 Keys must be returned.\n\n4.3 No pets."
    )
    with KnowledgeBase(tmp_path, **NO_MODELS) as kb:
        kb.add([Document("lease", text)])
        assert kb.ask("What does clause 4.2 say?").text == "4.2 Keys must be returned. [1]"


@pytest.mark.parametrize(
    ("relevances", "similarities", "min_relevance", "kept"),
    [
        ((0.5, 1e-5), (0.1, 0.9), 2e-5, ["0"]),
        ((1e-5, 1e-5), (0.35, 0.5), 2e-5, ["1"]),
        ((1e-5, 1e-5), (0.2, None), 2e-5, []),
        ((1e-5, 1e-5), (0.35, 0.9), 0.01, []),
        ((), (), 2e-5, []),
    ],
)
def test_similarity_admits_one_passage_only_when_none_is_relevant(relevances, similarities, min_relevance, kept):
    passages = [
        Passage(str(n), 0, 4, "Text", relevance=relevance, similarity=similarity)
        for n, (relevance, similarity) in enumerate(zip(relevances, similarities, strict=True))
    ]
    assert [passage.doc_id for passage in relevant(passages, min_relevance)] == kept
