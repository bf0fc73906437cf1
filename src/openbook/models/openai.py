"""OpenAI, and any server that speaks its API."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from openbook.errors import ModelError
from openbook.types import Message, Usage


class OpenAIChat:
    def __init__(self, model: str, *, timeout: float) -> None:
        try:
            import openai
        except ImportError as error:
            raise ModelError('openai: models need an extra. In the clone, run: pip install ".[openai]"') from error
        self._key = os.environ.get("OPENAI_API_KEY") or ("none" if os.environ.get("OPENAI_BASE_URL") else "")
        if not self._key:
            raise ModelError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
        self._model, self._sdk = model, openai
        self._client: Any = openai.OpenAI(api_key=self._key, timeout=timeout)

    def stream(self, messages: Sequence[Message], *, max_tokens: int) -> Iterator[str | Usage]:
        try:
            with self._client.chat.completions.create(
                model=self._model,
                messages=messages,
                max_completion_tokens=max_tokens,
                stream=True,
                stream_options={"include_usage": True},
            ) as chunks:
                for chunk in chunks:
                    if chunk.choices and chunk.choices[0].delta.content:
                        yield chunk.choices[0].delta.content
                    if chunk.usage:
                        yield Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens, None)
        except self._sdk.OpenAIError as error:
            told = str(error).replace(self._key, "…")
            raise ModelError(
                f"openai:{self._model} failed: {told} Check the model's name, the key and the URL."
            ) from None
