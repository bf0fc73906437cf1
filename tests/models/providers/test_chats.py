import json

import anthropic
import openai
import pytest

from openbook.core.llm import LLMClient
from openbook.core.records import CutShort
from openbook.errors import ModelError
from openbook.models.providers.anthropic import AnthropicChat
from openbook.models.providers.google import GoogleChat
from openbook.models.providers.ollama import OllamaChat
from openbook.models.providers.openai import OpenAIChat
from openbook.types import Usage
from tests.support.fake_providers import Reply, Status

MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "Hi."},
    {"role": "user", "content": "How much leave?"},
]
WHOLE = ["Twenty ", "days [1].", Usage(100, 10, None)]


@pytest.fixture(params=[OpenAIChat, AnthropicChat, GoogleChat, OllamaChat])
def chat(request, build):
    return build(request.param)


def reply_of(chat):
    return list(chat.stream(MESSAGES, max_tokens=77))


def test_a_reply_is_its_text_without_reasoning_then_its_usage(chat, fake):
    assert reply_of(chat) == WHOLE
    sent = json.dumps(fake.calls[0].body)
    assert all(message["content"] in sent for message in MESSAGES)
    assert '"temperature": 0' in sent and ": 77" in sent


def test_a_reply_at_its_limit_says_so(chat, fake):
    fake.script.append(Reply(end="length"))
    assert reply_of(chat) == [*WHOLE, CutShort()]


def test_tokens_are_estimated_when_the_server_gives_none(chat, fake):
    fake.script.append(Reply(has_usage=False))
    assert reply_of(chat)[-1] == Usage(11, 6, None)


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (tuple("\n<think>a < b</think>\n\nYes."), "Yes."),
        (("<think></think>Yes", " <think> is a tag."), "Yes <think> is a tag."),
        (("<", "b>Yes"), "<b>Yes"),
    ],
)
def test_a_leading_think_block_is_left_out(build, fake, pieces, text):
    fake.script.append(Reply(pieces))
    assert "".join(reply_of(build(OpenAIChat))[:-1]) == text


@pytest.mark.parametrize("end", ["drop", "silence", "error"])
def test_a_stream_that_breaks_is_retried_only_before_any_text(chat, fake, end):
    fake.script += [Reply((), end), Reply(("Twenty",), end)]
    stream = chat.stream(MESSAGES, max_tokens=77)
    assert next(stream) == "Twenty"
    with pytest.raises(ModelError, match="Try again"):
        next(stream)
    assert len(fake.calls) == 2


def test_an_empty_reply_is_retried_and_counted_then_told(chat, fake):
    fake.script.append(Reply((" \n",)))
    assert reply_of(chat) == [*WHOLE[:2], Usage(200, 20, None)]
    fake.script += [Reply(())] * 3
    with pytest.raises(ModelError, match="empty reply on try 3"):
        reply_of(chat)


def test_a_model_that_spends_its_limit_on_reasoning_gets_more_room_once(chat, fake):
    fake.pages["/api/show"]["model_info"]["llama.context_length"] = 32768
    fake.script += [Reply(("<think>Hmm",), "length")] * 2
    with pytest.raises(ModelError, match="answer_tokens"):
        reply_of(chat)
    assert [": 4173" in json.dumps(call.body) for call in fake.calls] == [False, True]


@pytest.mark.parametrize("adapter", [OpenAIChat, AnthropicChat, GoogleChat])
def test_a_blocked_reply_is_not_retried(build, fake, adapter):
    fake.script.append(Reply((), "blocked"))
    with pytest.raises(ModelError, match="content policy"):
        reply_of(build(adapter))
    assert len(fake.calls) == 1


def test_closing_the_stream_hangs_up(chat, fake):
    fake.script.append(Reply(("word ",) * 1000, pause=0.01))
    stream = chat.stream(MESSAGES, max_tokens=77)
    next(stream)
    stream.close()
    assert fake.hung_up.wait(3)


@pytest.mark.parametrize(
    ("adapter", "model", "refused"),
    [
        (OpenAIChat, "gpt-0", {"stream_options", "max_completion_tokens", "temperature"}),
        (OpenAIChat, "deployment", {"max_tokens", "temperature"}),
        (AnthropicChat, "claude", {"temperature"}),
        (GoogleChat, "gemini", {"thinkingConfig"}),
    ],
)
def test_refused_parameters_are_dropped_once_and_for_all(build, fake, adapter, model, refused):
    fake.refused_parameters = refused
    chat = build(adapter, model, retries=0)
    assert reply_of(chat)[:2] == reply_of(chat)[:2] == WHOLE[:2]
    assert len(fake.calls) == len(refused) + 2
    assert any(limit in json.dumps(fake.calls[-1].body) for limit in ('tokens": 77', 'Tokens": 4173'))


@pytest.mark.parametrize(
    ("adapter", "refused", "limit"),
    [
        (GoogleChat, "thinkingConfig", '"maxOutputTokens": 4173'),
        (OpenAIChat, "stream_options", '"max_tokens": 77'),
        (AnthropicChat, "temperature", '"max_tokens": 77'),
    ],
)
def test_a_refusal_that_names_nothing_is_tried_without_optional_parameters(build, fake, adapter, refused, limit):
    fake.refused_parameters, fake.refusal = {refused}, "Request contains an invalid argument."
    chat = build(adapter, retries=0)
    assert reply_of(chat)[:2] == reply_of(chat)[:2] == WHOLE[:2]
    assert len(fake.calls) == 3 and limit in json.dumps(fake.calls[-1].body)


@pytest.mark.parametrize("message", ["Bad request", "'max_tokens' is too large"])
def test_parameters_that_were_not_at_fault_are_sent_again(build, fake, message):
    chat, fake.check = build(OpenAIChat), lambda body: Status(400, message=message)
    with pytest.raises(ModelError, match=message):
        reply_of(chat)
    fake.check = lambda body: None
    assert reply_of(chat) == WHOLE and fake.calls[-1].body == fake.calls[0].body


@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource"])
def test_a_reply_that_the_server_gave_up_on_is_not_complete(build, fake, reason):
    fake.script += [Reply((), finish_reason=reason), Reply(("Staff may",), finish_reason=reason)]
    with pytest.raises(ModelError, match="broke off its reply on try 2"):
        reply_of(build(OpenAIChat))


def test_mistrals_parts_and_its_word_for_a_full_window_are_understood(build, fake):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    pieces = ([thought], [thought, {"type": "text", "text": "Twenty "}], "days [1].")
    fake.script.append(Reply(pieces, finish_reason="model_length"))
    assert reply_of(build(OpenAIChat)) == [*WHOLE, CutShort()]


@pytest.mark.parametrize(("reasoning", "think"), [(0, False), (5, True), (500, True)])
def test_ollama_is_told_not_to_think_only_if_the_model_can_stop(build, fake, reasoning, think):
    fake.pages["/api/show"]["capabilities"] = ["completion", "thinking"]
    fake.usual_reply = Reply(reasoning=reasoning)
    chat = build(OllamaChat, retries=0)
    assert reply_of(chat)[:-1] == reply_of(chat)[:-1] == WHOLE[:2]
    assert [call.body["think"] for call in fake.calls] == [False, think, think]


def test_ollamas_window_grows_to_hold_the_reasoning(build, fake):
    fake.pages["/api/show"]["model_info"]["llama.context_length"] = 32768
    fake.pages["/api/show"]["capabilities"] = ["completion", "thinking"]
    fake.usual_reply = Reply(reasoning=3000)
    chat = build(OllamaChat, context_tokens=1000)
    assert reply_of(chat)[:-1] == WHOLE[:2] and chat.context_window == 1000


def test_room_for_reasoning_stays_within_the_servers_window(build, fake):
    fake.pages = {"/v1/models": {"data": [{"id": "some-model", "max_model_len": 2000}]}}
    too_long = Status(400, message="This model's maximum context length is 2000 tokens")
    fake.check = lambda body: too_long if body.get("max_tokens", 2000) > 1980 else None
    fake.script += [Reply(reasoning=1500)] * 2 + [Reply(reasoning=2500)]
    chat = build(OpenAIChat)
    assert reply_of(chat)[:-1] == WHOLE[:2]
    with pytest.raises(ModelError, match="lower `context_tokens`"):
        reply_of(chat)
    assert len(fake.calls) == 3


def test_a_short_call_is_repeated_when_reasoning_left_it_a_few_tokens(build, fake):
    fake.usual_reply = Reply(reasoning=76)
    assert LLMClient(build(OpenAIChat)).complete("Be brief.", "How much leave?", max_tokens=77) == "Twenty days [1]."


def test_a_server_may_ignore_stream_and_need_no_key(build, fake, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    fake.script.append(Reply(is_streamed=False))
    assert reply_of(build(OpenAIChat)) == ["Twenty days [1].", Usage(100, 10, None)]


@pytest.mark.parametrize("adapter", [OpenAIChat, AnthropicChat])
@pytest.mark.parametrize(
    ("pages", "window"),
    [
        ({}, None),
        ({"/v1/models": {"data": [{"id": "some-model", "max_model_len": 9000}]}}, 9000),
        ({"/props": {"default_generation_settings": {"n_ctx": 1024}}}, 1024),
        ({"/api/ps": {"models": []}}, 4096),
        ({"/api/ps": {"models": [{"name": "some-model:latest", "context_length": 32768}]}}, 32768),
    ],
)
def test_a_compatible_server_is_asked_for_its_window_once(build, fake, adapter, pages, window):
    fake.pages = pages
    chat = build(adapter)
    assert chat.context_window == window
    fake.page_views.clear()
    assert chat.context_window == window and not fake.page_views


def test_azure_is_called_through_the_users_client_and_not_asked_for_a_window(build, fake):
    client = openai.AzureOpenAI(azure_endpoint=fake.url, api_key="own-key", api_version="2024-10-21")
    chat = build(OpenAIChat, "deployment", client=client)
    assert chat.context_window is None and not fake.page_views
    assert reply_of(chat) == WHOLE
    [call] = fake.calls
    assert call.path == "/openai/deployments/deployment/chat/completions"
    assert call.headers["api-key"] == "own-key" and call.body["max_completion_tokens"] == 77


def test_the_key_in_a_users_client_is_hidden_and_its_retries_are_off(build, fake):
    fake.script += [Status(500)] * 9
    client = anthropic.Anthropic(base_url=fake.url, api_key="own-key", max_retries=5)
    with pytest.raises(ModelError) as raised:
        reply_of(build(AnthropicChat, client=client))
    assert "own-key" not in str(raised.value) and len(fake.calls) == 3


def test_ollama_is_told_its_window_and_not_to_cut(build, fake):
    assert build(OllamaChat, context_tokens=1000).context_window == 1000
    with pytest.raises(ModelError, match="too much text"):
        list(build(OllamaChat).stream([{"role": "user", "content": "word " * 1000}], max_tokens=5))
    assert fake.calls[0].body["options"]["num_ctx"] == 2048


def test_the_users_price_comes_before_the_listed_one(build):
    assert reply_of(build(OpenAIChat, "gpt-4o-mini"))[-1].cost == pytest.approx((100 * 0.15 + 10 * 0.6) / 1e6)
    for adapter, name in ((OpenAIChat, "openai:gpt-4o-mini"), (OllamaChat, "ollama:gpt-4o-mini")):
        assert reply_of(build(adapter, "gpt-4o-mini", prices={name: [1, 2]}))[-1].cost == pytest.approx(120 / 1e6)


def test_cached_tokens_cost_less(build):
    cost = reply_of(build(AnthropicChat, "claude-haiku-4-5"))[-1].cost
    assert cost == pytest.approx((60 * 1 + 40 * 0.1 + 10 * 5) / 1e6)
