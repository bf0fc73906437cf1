"""Against a real Ollama. Its model is too weak to be right, so these check what surrounds the reply."""

import io
import json

import pytest
from playwright.sync_api import expect

from openbook import Document, KnowledgeBase
from openbook.core.records import CutShort
from openbook.errors import ModelError
from openbook.models.providers.anthropic import AnthropicChat
from openbook.models.providers.ollama import OllamaChat
from openbook.models.providers.openai import OpenAIChat
from tests.support.browser import ask, chromium
from tests.support.ollama import MODEL
from tests.support.serving import serving

LEAVE = Document(id="leave", text="Staff get 25 days of annual leave. Interns get 10 days of annual leave.")
QUESTION = "How many days of annual leave do staff get?"
SMALL = ["--k", 1, "--answer-tokens", 48, "--verifier", "none", "--reranker", "none", "--request-timeout", 300]
ADAPTERS = {"openai": OpenAIChat, "anthropic": AnthropicChat, "ollama": OllamaChat}


@pytest.fixture(autouse=True)
def _real_server(fake, point_at, ollama_url):
    point_at(ollama_url)


@pytest.fixture
def folder(tmp_path):
    with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
        kb.add([LEAVE])
    return tmp_path / "kb"


def check(answer):
    assert answer["usage"]["input_tokens"] > 30 and answer["usage"]["output_tokens"] > 0
    assert answer["usage"]["cost"] is None
    assert answer["refused"] or answer["citations"]
    for citation in answer["citations"]:
        assert citation["number"] == 1 and citation["quote"] == LEAVE.text[citation["start"] : citation["end"]]


@pytest.mark.parametrize("provider", ADAPTERS)
def test_ask_and_chat(openbook, folder, monkeypatch, provider):
    options = ["--kb", folder, "--llm", f"{provider}:{MODEL}", "--json", *SMALL]
    asked = openbook("ask", QUESTION, *options)
    assert asked.code in (0, 1), asked.err
    check(asked.json)

    monkeypatch.setattr("sys.stdin", io.StringIO(f"{QUESTION}\nAnd how much annual leave do interns get?\n"))
    chatted = openbook("chat", *options)
    assert chatted.code in (0, 1), chatted.err
    first, second = map(json.loads, chatted.out.splitlines())
    check(first)
    check(second)


def test_the_page_shows_and_keeps_what_the_model_wrote(folder):
    with serving(folder.parent, "--llm", f"ollama:{MODEL}", *map(str, SMALL)) as served, chromium() as browser:
        page = browser.new_page()
        page.goto(served.url)
        written = ask(page, QUESTION).locator(".answer").inner_text()
        page.reload()
        expect(page.locator(".answer")).to_have_text(written, use_inner_text=True)
        assert written.strip() and served.client().get("/v1/admin/usage").json()["total"]["output_tokens"] > 0


@pytest.mark.parametrize("adapter", ADAPTERS.values())
def test_the_window_is_known_and_the_reply_limit_holds(build, adapter):
    chat = build(adapter, MODEL, timeout=300, context_tokens=4096)
    assert 4096 <= chat.context_window <= 8192
    *text, usage, cut = chat.stream([{"role": "user", "content": "Tell a long story."}], max_tokens=4)
    assert text and usage.output_tokens == 4 and cut == CutShort()


@pytest.mark.parametrize("adapter", ADAPTERS.values())
def test_a_wrong_model_name_is_told(build, adapter):
    with pytest.raises(ModelError, match=r"not found.*model's name"):
        list(build(adapter, "absent").stream([{"role": "user", "content": "Hello"}], max_tokens=4))


def test_ollama_refuses_a_prompt_that_it_would_have_cut(build):
    chat = build(OllamaChat, MODEL, timeout=300, context_tokens=256)
    with pytest.raises(ModelError, match="too much text"):
        list(chat.stream([{"role": "user", "content": "word " * 600}], max_tokens=4))
