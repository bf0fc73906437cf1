"""Ollama through its own API, the only one in which it can be given a window, and kept from cutting text."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from openbook.models.providers.chat import REASONING_TOKENS, Ending, HostedChat, Pieces
from openbook.models.providers.compatible import OLLAMA_DEFAULT_WINDOW, trained_window
from openbook.models.providers.embedder import Embedded, HostedEmbedder
from openbook.models.providers.hosted import HostedModel
from openbook.models.providers.prices import Tokens
from openbook.models.providers.provider import Provider
from openbook.types import Message

_PROBE = [{"role": "user", "content": "Reply with only the word OK."}]
_PROBE_TOKENS = 24


class _Ollama(HostedModel):
    provider = Provider("ollama", "ollama", ("OLLAMA_API_KEY",), "OLLAMA_HOST")

    def _connect(self) -> Any:
        return self._options.client or self.provider.sdk().Client(timeout=self._options.timeout)

    @cached_property
    def _description(self) -> Any:
        return self._with_retries(lambda: self._client.show(self._model))

    def _trained_window(self) -> int | None:
        return trained_window(self._description.modelinfo)


class OllamaChat(_Ollama, HostedChat):
    def _find_window(self) -> int:
        return self._window_for(self._options.context_tokens)

    def _reasons(self) -> bool:
        return self._must_think or super()._reasons()

    def _reasoning_window(self) -> int:
        return self._window_for(self._options.context_tokens + REASONING_TOKENS)

    def _window_for(self, tokens: int) -> int:
        return min(self._trained_window() or tokens, tokens)

    @cached_property
    def _must_think(self) -> bool:
        """Whether the model reasons even when it is told not to, which only trying it shows.

        For such a model `think: false` turns off just Ollama's parser, and the reasoning arrives as the reply.
        """
        return "thinking" in (self._description.capabilities or []) and self._call_model(self._reasons_unasked)

    def _reasons_unasked(self) -> bool:
        chunks = list(self._chat(_PROBE, _PROBE_TOKENS, think=False, window=self._find_window()))
        text = "".join(chunk.message.content or "" for chunk in chunks)
        return "</think>" in text or any(chunk.message.thinking or chunk.done_reason == "length" for chunk in chunks)

    def _reply(self, messages: Sequence[Message], max_tokens: int, ending: Ending) -> Pieces:
        window = self._reasoning_window() if self._reasons() else self._find_window()
        with closing(self._chat(messages, max_tokens, think=self._must_think, window=window)) as chunks:
            for chunk in chunks:
                yield chunk.message.content or ""
                if chunk.done:
                    ending.finish = "cut" if chunk.done_reason == "length" else "complete"
                if chunk.prompt_eval_count:
                    ending.tokens = Tokens(chunk.prompt_eval_count, chunk.eval_count or 0)

    def _chat(self, messages: Sequence[Message], max_tokens: int, *, think: bool, window: int) -> Any:
        request = {
            "model": self._model,
            "messages": messages,
            "stream": True,
            "think": think,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": window, "num_predict": max_tokens, "temperature": 0},
        }
        # The SDK's `chat` has no way to pass `truncate` or `shift`.
        return self._client._request(self.provider.sdk().ChatResponse, "POST", "/api/chat", json=request, stream=True)


class OllamaEmbedder(_Ollama, HostedEmbedder):
    def _tokens_per_text(self) -> int:
        return min(self._trained_window() or 512, OLLAMA_DEFAULT_WINDOW)

    def _texts_per_request(self) -> int:
        return 16  # few enough for a CPU to finish within the timeout

    def _request(self, texts: list[str], *, is_query: bool) -> Embedded:
        reply = self._client.embed(self._model, texts, truncate=False, dimensions=self._options.dimensions)
        return Embedded(reply.embeddings, reply.prompt_eval_count)
