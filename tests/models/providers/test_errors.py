import logging
import sys
import time
from email.utils import formatdate

import pytest

from openbook.errors import ModelError
from openbook.models.providers.anthropic import AnthropicChat
from openbook.models.providers.cohere import CohereEmbedder, CohereReranker
from openbook.models.providers.google import GoogleChat, GoogleEmbedder
from openbook.models.providers.ollama import OllamaChat, OllamaEmbedder
from openbook.models.providers.openai import OpenAIChat, OpenAIEmbedder
from tests.support.fake_providers import Status
from tests.support.fake_providers_apis import DIMENSION
from tests.support.ollama import free_port

CHATS = [OpenAIChat, AnthropicChat, GoogleChat, OllamaChat]
EMBEDDERS = [OpenAIEmbedder, GoogleEmbedder, OllamaEmbedder, CohereEmbedder]
every_adapter = pytest.mark.parametrize("adapter", [*CHATS, *EMBEDDERS, CohereReranker])


@pytest.fixture
def call(build):
    def call_once(adapter, **options):
        model = build(adapter, recorded_dimension=DIMENSION, **options)
        if adapter in CHATS:
            return list(model.stream([{"role": "user", "content": "Hello"}], max_tokens=9))
        return model.embed_passages(["Hello"]) if adapter in EMBEDDERS else model.score("Hello", ["Hello"])

    return call_once


@every_adapter
def test_transient_errors_are_retried_when_the_server_says(call, fake, pauses, adapter):
    fake.script += [Status(429, {"Retry-After": "7"}), Status(529)]
    assert len(call(adapter)) > 0
    assert pauses[0] == 7 and 0.5 < pauses[1] <= 1 and len(fake.calls) == 3


@every_adapter
@pytest.mark.parametrize(
    ("status", "tries", "remedy"), [(401, 1, "_API_KEY"), (404, 1, "model's name"), (429, 3, "concurrency")]
)
def test_a_failure_is_one_line_with_a_remedy_and_no_key(call, fake, api_key, caplog, adapter, status, tries, remedy):
    caplog.set_level(logging.DEBUG)
    fake.script += [Status(status)] * 9
    with pytest.raises(ModelError, match=f"^{adapter.provider.name}:some-model .*{status}.*{remedy}.*$") as raised:
        call(adapter)
    assert len(fake.calls) == tries and api_key in str(fake.calls[0].headers)
    assert api_key not in repr(raised.value) + caplog.text
    assert raised.value.__context__ is None and raised.value.__cause__ is None


@every_adapter
def test_a_refused_connection_names_the_variable(call, point_at, pauses, adapter):
    point_at(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(ModelError, match=f"refused the connection.*{adapter.provider.url_variable}"):
        call(adapter)
    assert len(pauses) == 2


@every_adapter
def test_a_slow_server_times_out(call, fake, adapter):
    fake.delay = 3
    with pytest.raises(ModelError, match=r"timed out.*request_timeout"):
        call(adapter, timeout=0.2, retries=0)


@every_adapter
def test_a_missing_extra_gives_the_install_command(call, monkeypatch, adapter):
    monkeypatch.setitem(sys.modules, adapter.provider.module, None)
    with pytest.raises(ModelError, match=rf'pip install "\.\[{adapter.provider.name}\]"'):
        call(adapter)


@pytest.mark.parametrize("adapter", [OpenAIChat, AnthropicChat, GoogleChat, CohereEmbedder])
def test_a_missing_key_names_its_variable(monkeypatch, adapter):
    monkeypatch.delenv(variable := adapter.provider.api_key_variables[0])
    monkeypatch.delenv(adapter.provider.url_variable)
    with pytest.raises(ModelError, match=f"Set {variable}"):
        adapter.provider.api_key()


def test_a_key_with_a_line_break_inside_is_not_quoted(call, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first\nsecond")
    with pytest.raises(ModelError, match=r"^OPENAI_API_KEY holds characters that no key has\. Set it again\.$"):
        call(OpenAIChat)


def test_retry_after_is_read_in_each_of_its_forms(call, fake, pauses):
    fake.script += [
        Status(429, {"Retry-After": formatdate(time.time() + 60, usegmt=True)}),
        Status(429, {"retry-after-ms": "1500"}),
        Status(429, message='"retryDelay": "12s"'),
    ]
    call(GoogleEmbedder, retries=3)
    assert pauses == [pytest.approx(55, abs=5), 1.5, 12]


@pytest.mark.parametrize(
    ("status", "message"),
    [(Status(429, {"Retry-After": "3600"}), "in 3600 seconds"), (Status(429, message="insufficient_quota"), "billing")],
)
def test_what_a_short_wait_cannot_mend_is_an_error_at_once(call, fake, pauses, status, message):
    fake.script.append(status)
    with pytest.raises(ModelError, match=message):
        call(OpenAIChat)
    assert not pauses


def test_a_rate_limit_with_no_retry_after_is_given_a_minute(call, fake, pauses):
    fake.check = lambda body: Status(429) if sum(pauses) < 60 else None
    assert len(call(OpenAIEmbedder, retries=3)) == 1 and sum(pauses) < 90
