"""How much text the reranker is given. The real one runs, but where a test needs a program's own."""

import pytest

from openbook import Document, KnowledgeBase
from openbook.models.local import LocalReranker
from openbook.retrieval.windows import best_window

FILLER = "The committee met on a Tuesday and noted the usual business of the quarter. "
OFFICES = [Document(f"office-{n}", f"The office on floor {n} is cleaned in the evening.") for n in range(30)]
PARKING = Document("parking", f"{FILLER * 6}A parking permit for the office costs 40 pounds. {FILLER * 2}")
QUESTION = "What does an office parking permit cost?"


class Own:
    def __init__(self):
        self.calls = []

    def score(self, query, texts):
        self.calls.append(list(texts))
        return [0.0] * len(texts)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offices")
    with KnowledgeBase(folder, embedder="none") as kb:
        kb.add([*OFFICES, PARKING])
    return folder


@pytest.fixture
def scored(monkeypatch):
    """Each pair of a query and a text that the real reranker is given."""
    pairs, score = [], LocalReranker.score

    def recorded(self, query, texts):
        pairs.extend((query, text) for text in texts)
        return score(self, query, texts)

    monkeypatch.setattr(LocalReranker, "score", recorded)
    return pairs


@pytest.mark.parametrize(
    ("question", "settings", "reranked"),
    [
        (QUESTION, {}, 6),
        (QUESTION, {"k": 9}, 10),
        (QUESTION, {"candidates": 24}, 9),
        (QUESTION, {"candidates": 3, "k": 2}, 3),
        (QUESTION, {"rerank_weight": 1}, 16),  # no lead in the fused score is safe, if that counts for nothing
        ("When is the office cleaned?", {}, 16),
    ],
)
def test_reranking_stops_only_when_the_lead_is_safe(folder, scored, question, settings, reranked):
    with KnowledgeBase(folder, **settings) as kb:
        passages = kb.search(question)
    stage = passages.trace.stage("reranked")
    assert len(scored) == len(stage.candidates) == stage.details["chunks"] == reranked
    assert len(passages) == settings.get("k", 5)


def test_every_passage_is_reranked_when_the_best_chunks_are_neighbours(tmp_path):
    rules = " ".join(f"Rule {n} on parking permits says that permit {n} costs {n + 20} pounds." for n in range(16))
    with KnowledgeBase(tmp_path, embedder="none", chunk_tokens=50, chunk_overlap=0) as kb:
        kb.add([*OFFICES, Document("parking", rules)])
        passages = kb.search(QUESTION)
    assert (len(passages), passages.trace.stage("reranked").details["chunks"] > 6) == (5, True)
    assert all(passage.relevance > 0 for passage in passages)


def test_a_long_chunk_is_reranked_by_the_sentences_that_match(folder, scored):
    with KnowledgeBase(folder) as kb:
        best = kb.search(QUESTION)[0]
    [text] = [text for _, text in scored if "40 pounds" in text]
    assert len(text) < 500 < len(best.text)
    assert (best.doc_id, best.relevance > 0.5) == ("parking", True)


def test_no_text_is_scored_twice_for_one_question(folder, scored):
    with KnowledgeBase(folder, reader="none") as kb:
        answer = kb.ask(QUESTION)
    assert "40 pounds" in answer.text
    assert len(scored) == len(set(scored)) > 6


def test_of_a_long_passage_only_the_likeliest_sentences_are_scored(tmp_path, scored):
    minutes = [f"Item {n} was noted by the committee." for n in range(20)]
    with KnowledgeBase(tmp_path, embedder="none", reader="none") as kb:
        kb.add([Document("minutes", " ".join([*minutes[:15], "Parking permits cost 40 pounds.", *minutes[15:]]))])
        answer = kb.ask("What does a parking permit cost?")
    assert "40 pounds" in answer.text
    assert len(scored) == answer.trace.stage("reranked").details["chunks"] + 12


def test_any_other_reranker_gets_all_the_candidates_whole_in_one_call(folder):
    with KnowledgeBase(folder, reranker=(own := Own())) as kb:
        kb.search(QUESTION)
    [texts] = own.calls
    assert len(texts) == 16
    assert any(text.endswith(PARKING.text.strip()) for text in texts)


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("Dogs bark. Cats purr.", "Dogs bark. Cats purr."),
        ("Fish swim far. Birds fly high. Dogs bark loudly.", "Dogs bark loudly."),
        ("Dogs and dogs and dogs. Fish swim. A rare owl.", "Fish swim. A rare owl."),
        ("Fish swim far. Birds fly high. Cows eat grass.", "Fish swim far. Birds fly high."),
        (
            "Dogs bark at the postman every day of the week. Fish swim.",
            "Dogs bark at the postman every day of the week.",
        ),
    ],
    ids=["short", "last", "rare word", "no match", "one long sentence"],
)
def test_the_best_window_is_whole_sentences_with_the_rarest_words(prose, expected):
    assert best_window(prose, {"dog": 1.0, "owl": 3.0}, "english", longest=30) == expected
