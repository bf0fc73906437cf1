import pytest

from openbook import KnowledgeBase

QUESTION = "How many days of annual leave do I get?"


@pytest.fixture
def assistant(handbook_folder, server):
    with KnowledgeBase(handbook_folder, llm="openai:model") as kb:
        yield kb


def test_the_model_answers_from_numbered_passages(assistant, server):
    server.reply = "Full-time staff get 25 days of annual leave. [1] Up to five unused days can be carried over [9]."
    *pieces, answer = assistant.stream(QUESTION)
    assert "".join(pieces) == answer.text
    assert answer.citations[0].quote == "Full-time staff get 25 days of paid annual leave a year."
    assert "[9]" not in answer.text
    assert (answer.short, answer.usage.input_tokens) == (None, 100)
    instruction, asked = (message["content"] for message in server.requests[0]["messages"])
    assert "only from the numbered passages" in instruction
    assert asked.index("[1] Annual leave") < asked.index("[5] ") < asked.index(QUESTION)


def test_the_model_may_decline(assistant, server):
    server.reply = "I don't know. [1]"
    answer = assistant.ask(QUESTION)
    assert (answer.refused, answer.citations, len(answer.passages)) == (True, [], 5)


def test_the_model_is_not_called_when_nothing_is_relevant(assistant, server):
    assert assistant.ask("What is the capital of Australia?").refused
    assert not server.requests
