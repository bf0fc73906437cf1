import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from openbook.models.prefixes import prefixes_by_name
from openbook.text.markers import CUT_SHORT
from tests.support.fake_providers import Reply

LEAVE = Document(id="leave", text="Staff get twenty days of annual leave.")
PAY = Document(id="pay", text="Salaries are paid monthly.")
QUESTION = "How much annual leave do staff get?"
INSTRUCT = "Instruct: Given a web search query, retrieve relevant passages that answer the query"
HOSTED = {"embedder": "cohere:embed-english-v3.0", "reranker": "cohere:rerank-v3.5", "verifier": "none"}


def test_a_failed_sync_keeps_what_is_done_and_a_rerun_pays_for_none_of_it_again(tmp_path, fake):
    tickets = [Document(id=str(i), text=f"Ticket {i} is about a printer.") for i in range(500)]
    fake.poison = "Ticket 480 "
    with KnowledgeBase(tmp_path / "kb", **HOSTED) as kb, pytest.raises(OpenbookError, match="500"):
        kb.sync(tickets, name="tickets")
    paid_for, fake.embedded, fake.poison = [text for text in fake.embedded if "Ticket" in text], [], None
    with KnowledgeBase(tmp_path / "kb", **HOSTED) as kb:
        report = kb.sync(tickets, name="tickets")
    assert sorted(paid_for + fake.embedded) == sorted(ticket.text for ticket in tickets)
    assert 0 < report.embedded == len(fake.embedded) < 200


def test_shortened_vectors_are_priced_and_remembered(tmp_path, fake):
    with KnowledgeBase(tmp_path / "kb", embedder="openai:text-embedding-3-small", dimensions=8) as kb:
        usage = kb.add([LEAVE]).usage
    assert usage.input_tokens > 0 and usage.cost == pytest.approx(usage.input_tokens * 0.02 / 1e6)
    with KnowledgeBase(tmp_path / "kb", reranker="none") as kb:
        assert kb.search("annual leave", mode="dense")[0].doc_id == "leave"
    assert fake.calls[-1].body["dimensions"] == 8


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "ollama"])
def test_an_answer_costs_its_query_reranking_and_reply(tmp_path, fake, api_key, provider):
    prices = {f"{provider}:model": [1, 2], HOSTED["embedder"]: [0], HOSTED["reranker"]: [2]}
    with KnowledgeBase(tmp_path / "kb", llm=f"{provider}:model", prices=prices, **HOSTED) as kb:
        kb.add([LEAVE])
        fake.script += [Reply(("Staff get twenty days of annual leave [1].",))] * 3
        answer = kb.ask(QUESTION)
    assert [citation.quote for citation in answer.citations] == [LEAVE.text]
    assert answer.usage.input_tokens > 100 and answer.usage.cost == pytest.approx(120 / 1e6 + 2 / 1000)
    assert api_key not in repr(answer)
    assert not any(api_key.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("embedder", "query_prefix", "passage_prefix"),
    [
        ("ollama:nomic-embed-text:v1.5", "search_query: ", "search_document: "),
        ("openai:intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("openai:intfloat/multilingual-e5-large-instruct", f"{INSTRUCT}\nQuery: ", ""),
        ("openai:Qwen/Qwen3-Embedding-0.6B", f"{INSTRUCT}\nQuery:", ""),
        ("ollama:embeddinggemma", "task: search result | query: ", "title: none | text: "),
        ("google:gemini-embedding-2", "task: search result | query: ", "title: none | text: "),
        ("google:gemini-embedding-001", "", ""),
        ("openai:text-embedding-3-small", "", ""),
    ],
)
def test_a_name_shows_the_prefixes_of_its_family(embedder, query_prefix, passage_prefix):
    assert prefixes_by_name(embedder) == (query_prefix, passage_prefix)


def test_a_new_knowledge_base_sends_those_prefixes(tmp_path, fake):
    with KnowledgeBase(tmp_path / "kb", embedder="google:gemini-embedding-2", reranker="none") as kb:
        kb.add([LEAVE, PAY])
        kb.search("leave", mode="dense")
    *passages, query = fake.embedded[-3:]
    assert set(passages) == {f"title: none | text: {document.text}" for document in (LEAVE, PAY)}
    assert query == "task: search result | query: leave"


def test_a_knowledge_base_that_recorded_no_prefixes_keeps_none(tmp_path, fake):
    with KnowledgeBase(tmp_path / "kb", embedder="ollama:nomic-embed-text", query_prefix="", passage_prefix="") as kb:
        kb.add([LEAVE])
    with KnowledgeBase(tmp_path / "kb", embedder="ollama:nomic-embed-text", reranker="none") as kb:
        kb.add([PAY])
        kb.reindex(embedder="ollama:nomic-embed-text", chunk_tokens=100)
        assert kb.search("annual leave", mode="dense")[0].doc_id == "leave"
    assert not any(text.startswith("search_") for text in fake.embedded)


@pytest.fixture
def assistant(tmp_path):
    with KnowledgeBase(tmp_path / "kb", llm="openai:model", embedder="none", reranker="none", verifier="none") as kb:
        kb.add([LEAVE])
        yield kb


@pytest.mark.parametrize(
    ("history", "sent"),
    [
        ([("assistant", "Welcome."), ("user", "Hello"), ("assistant", "Hi.")], ["Hello", "Hi."]),
        ([("user", "word " * 2000), ("assistant", "Yes."), ("user", "Hello"), ("assistant", "Hi.")], ["Hello", "Hi."]),
        (
            [("user", "Hello"), ("assistant", ""), ("user", "Anyone?"), ("assistant", "Hi.")],
            ["Hello\n\nAnyone?", "Hi."],
        ),
        ([("user", "I work in Leeds.")], []),
    ],
)
def test_the_turns_that_are_sent_alternate_from_the_user(assistant, fake, history, sent):
    fake.usual_reply = Reply((LEAVE.text,))
    answer = assistant.ask(QUESTION, history=[{"role": role, "content": content} for role, content in history])
    contents = [message["content"] for message in fake.calls[-1].body["messages"]]
    assert not answer.refused and contents[1:-1] == sent and history[-1][1] in "".join(contents)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_an_answer_that_reasoning_left_a_few_tokens_is_asked_for_again(assistant, fake, is_streamed):
    fake.usual_reply = Reply(("Staff get ", "twenty days of annual leave [1]."), reasoning=999)
    answer = list(assistant.stream(QUESTION))[-1] if is_streamed else assistant.ask(QUESTION)
    assert answer.text == f"{LEAVE.text} [1]" and answer.usage.output_tokens == 2001


@pytest.mark.parametrize(("is_streamed", "calls"), [(False, 2), (True, 1)])
def test_a_sentence_that_was_shown_is_not_asked_for_again(assistant, fake, is_streamed, calls):
    fake.usual_reply = Reply((f"{LEAVE.text} [1] Staff get ", "annual leave [1]."), reasoning=999)
    answer = list(assistant.stream(QUESTION))[-1] if is_streamed else assistant.ask(QUESTION)
    assert answer.text.count(LEAVE.text) == 1 and len(fake.calls) == calls
    assert (CUT_SHORT in answer.text) == is_streamed
