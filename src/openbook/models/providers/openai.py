"""OpenAI, Azure OpenAI, and any server that speaks their API."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from openbook.models.providers.chat import Ending, Finish, HostedChat, Pieces
from openbook.models.providers.compatible import CompatibleApi
from openbook.models.providers.embedder import Embedded, HostedEmbedder
from openbook.models.providers.prices import Tokens
from openbook.models.providers.provider import Provider
from openbook.types import Message

# Servers have many words for a complete reply, so only the others are listed. None is a reply that broke off.
_FINISHES: dict[str, Finish | None] = {
    "length": "cut",
    "model_length": "cut",
    "content_filter": "blocked",
    "abort": None,
    "error": None,
    "insufficient_system_resource": None,
}
_OPENAI_CHAT_MODEL = re.compile(r"gpt-\d|o\d")
_OPENAI_EMBEDDING_MODEL = re.compile(r"text-embedding-(3|ada)")


class _OpenAI(CompatibleApi):
    provider = Provider("openai", "openai", ("OPENAI_API_KEY",), "OPENAI_BASE_URL")

    def _connect(self) -> Any:
        client = self._options.client or self.provider.sdk().OpenAI(api_key=self.provider.api_key())
        return client.with_options(timeout=self._options.timeout, max_retries=0)


class OpenAIChat(_OpenAI, HostedChat):
    def _find_window(self) -> int | None:
        return self._served_window() if self._is_compatible_server() else self._pricing.listed_window()

    def _reply(self, messages: Sequence[Message], max_tokens: int, ending: Ending) -> Pieces:
        with self._open(messages, max_tokens) as stream:
            for chunk in _chunks(stream):
                if usage := chunk.get("usage"):
                    ending.tokens = _tokens(usage)
                for choice in chunk.get("choices") or []:
                    delta = choice.get("delta") or {}
                    yield _text(delta.get("content")) or delta.get("refusal") or ""
                    if reason := choice.get("finish_reason"):
                        ending.finish = _FINISHES.get(reason, "complete")

    def _open(self, messages: Sequence[Message], max_tokens: int) -> Any:
        # OpenAI's newer models refuse `max_tokens`, and some other servers ignore its successor in silence.
        limit, other_limit = "max_completion_tokens", "max_tokens"
        if self._is_compatible_server() and not _OPENAI_CHAT_MODEL.match(self._model):
            limit, other_limit = other_limit, limit

        def send(optional: dict[str, Any]) -> Any:
            if limit not in optional:
                optional = optional | {other_limit: max_tokens}
            return self._client.chat.completions.create(model=self._model, messages=messages, stream=True, **optional)

        optional = {limit: max_tokens, "temperature": 0, "stream_options": {"include_usage": True}}
        return self._send_accepted(send, optional, unless_named=[limit])


class OpenAIEmbedder(_OpenAI, HostedEmbedder):
    def _tokens_per_text(self) -> int:
        if self._is_compatible_server() and not _OPENAI_EMBEDDING_MODEL.match(self._model):
            return self._served_window() or 512
        return 8192

    def _texts_per_request(self) -> int:
        return 256  # it takes 2,048, but smaller requests run side by side and are cheaper to repeat

    def _request(self, texts: list[str], *, is_query: bool) -> Embedded:
        size = {"dimensions": self._options.dimensions} if self._options.dimensions else {}
        reply = self._client.embeddings.create(model=self._model, input=texts, **size)
        vectors = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
        return Embedded(vectors, reply.usage and reply.usage.prompt_tokens)


def _chunks(stream: Any) -> Iterator[dict[str, Any]]:
    """Yield a reply's chunks. A server that ignores `stream` sends it whole, which is read as one chunk."""
    if not stream.response.headers.get("content-type", "").startswith("application/json"):
        yield from (chunk.to_dict(warnings=False) for chunk in stream)
        return
    stream.response.read()
    whole = stream.response.json()
    choices = [
        {"delta": choice["message"], "finish_reason": choice.get("finish_reason") or "stop"}
        for choice in whole["choices"]
    ]
    yield whole | {"choices": choices}


def _text(content: str | list[dict[str, Any]] | None) -> str:
    """A delta's visible text. Mistral sends a list of parts, with its reasoning among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _tokens(usage: dict[str, Any]) -> Tokens | None:
    if not usage.get("prompt_tokens"):
        return None
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Tokens(usage["prompt_tokens"], usage.get("completion_tokens") or 0, cached or 0)
