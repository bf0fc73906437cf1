import pytest

from openbook import Document, KnowledgeBase
from openbook.types import Usage
from tests.support.scripted import Scripted

NO_MODELS = {"embedder": "none", "reranker": "none", "reader": "none", "verifier": "none"}
QUESTION = "How long is the notice period?"
NOTICE = Document("notice", "The notice period is four weeks.", metadata={"year": 2025})


def is_cached(answer):
    return answer.trace.stage("cache") is not None


@pytest.fixture
def kb(location):
    with KnowledgeBase(location, **NO_MODELS) as opened:
        opened.add([NOTICE, Document("bonus", "The director's bonus is £90,000.", allow=["hr"])])
        yield opened


def test_a_repeated_question_gets_its_own_copy_of_the_answer(kb):
    first = kb.ask(QUESTION)
    text, first.text = first.text, "changed by its caller"
    second = kb.ask(QUESTION)
    assert (is_cached(first), is_cached(second), second.text, second.citations) == (False, True, text, first.citations)
    *_, streamed = kb.stream(QUESTION)
    *pieces, again = kb.stream(QUESTION)
    assert (is_cached(again), "".join(pieces)) == (True, streamed.text)


def test_anything_else_that_is_asked_is_answered_anew(kb):
    kb.ask(QUESTION, where={"year": 1})
    history = [{"role": "user", "content": "What is the bonus?"}]
    others = [{}, {"where": {"year": True}}, {"k": 2}, {"mode": "keyword"}, {"history": history}]
    assert [is_cached(kb.ask(QUESTION, **options)) for options in others] == [False] * 5


def test_only_those_who_see_the_same_documents_share_an_answer(kb):
    answers = [kb.view(groups).ask("What is the director's bonus?") for groups in (["hr"], ["staff"], ["hr", "it"], [])]
    assert [(is_cached(answer), "90,000" in answer.text) for answer in answers] == [
        (False, True),
        (False, False),
        (True, True),
        (True, False),
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda kb: kb.add([Document("notice", "The notice period is six weeks.")]),
        lambda kb: kb.add([Document("notice", NOTICE.text, metadata={"year": 2026})]),
        lambda kb: kb.add([Document("notice", NOTICE.text, metadata=NOTICE.metadata, allow=["hr"])]),
        lambda kb: kb.remove(["notice"]),
    ],
    ids=["text", "metadata", "audience", "removal"],
)
def test_a_change_by_any_writer_ends_an_answer(kb, location, change):
    def ask():
        return kb.view([]).ask(QUESTION, where={"year": 2025}).text

    assert "four weeks" in ask()
    with KnowledgeBase(location) as other:
        change(other)
    assert "four weeks" not in ask()


def test_an_llm_is_paid_once_until_its_prompt_changes(tmp_path, server):
    server.reply = "The notice period is four weeks. [1]"
    (template := tmp_path / "prompt.txt").write_text("{passages} {question}")
    with KnowledgeBase(tmp_path / "kb", **NO_MODELS, llm="openai:model", prompt_template=str(template)) as kb:
        kb.add([NOTICE])
        first, second = kb.ask(QUESTION), kb.ask(QUESTION)
        assert (len(server.requests), first.usage.input_tokens, second.usage, second.trace.usage) == (
            1,
            100,
            Usage(),
            Usage(),
        )
        template.write_text("Be brief. {passages} {question}")
        assert not is_cached(kb.ask(QUESTION))


@pytest.mark.parametrize(
    "settings", [{"answer_cache_mb": 0}, {"answer_cache_mb": 0.0001}, {"llm": Scripted(*["Four weeks. [1]"] * 2)}]
)
def test_nothing_is_kept_without_room_or_for_a_programs_own_llm(tmp_path, settings):
    with KnowledgeBase(tmp_path, **NO_MODELS, **settings) as kb:
        kb.add([NOTICE])
        assert [is_cached(kb.ask(QUESTION)) for _ in range(2)] == [False, False]
