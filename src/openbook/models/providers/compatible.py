"""Asks a server that imitates OpenAI or Anthropic how many tokens it takes, which neither API has a field for."""

from collections.abc import Mapping
from typing import Any

from openbook.models.providers.faults import is_unreachable
from openbook.models.providers.hosted import HostedModel

OLLAMA_DEFAULT_WINDOW = 4096
_VENDOR_HOSTS = (".openai.com", ".anthropic.com", ".azure.com", ".amazonaws.com", ".api.aws", ".googleapis.com")


class ImitatedApi(HostedModel):
    def _is_compatible_server(self) -> bool:
        """As opposed to the provider's own service, or a cloud's copy of it."""
        if not (self._options.client or self.provider.url()) or "Azure" in type(self._client).__name__:
            return False
        return not f".{self._client.base_url.host}".endswith(_VENDOR_HOSTS)

    def _served_window(self) -> int | None:
        return self._retrying(lambda: self._vllm_window() or self._llama_cpp_window() or self._ollama_window())

    def _vllm_window(self) -> int | None:
        listed = self._ask("/v1/models").get("data") or []
        return next((model.get("max_model_len") for model in listed if model.get("id") == self._model), None)

    def _llama_cpp_window(self) -> int | None:
        return (self._ask("/props").get("default_generation_settings") or {}).get("n_ctx")

    def _ollama_window(self) -> int | None:
        if "models" not in self._ask("/api/ps"):
            return None
        # Ollama settles a model's window as it loads it, and a request with no prompt does only that.
        self._ask("/api/generate", {"model": self._model, "stream": False})
        for loaded in self._ask("/api/ps").get("models") or []:
            if loaded.get("name") in (self._model, f"{self._model}:latest") and loaded.get("context_length"):
                return int(loaded["context_length"])
        trained = trained_window(self._ask("/api/show", {"model": self._model}).get("model_info"))
        return min(trained or OLLAMA_DEFAULT_WINDOW, OLLAMA_DEFAULT_WINDOW)

    def _ask(self, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Empty if the server has no such page."""
        url = str(self._client.base_url).rstrip("/").removesuffix("/v1") + path
        try:
            reply = self._client.post(url, body=body, cast_to=object) if body else self._client.get(url, cast_to=object)
        except Exception as error:
            if is_unreachable(error):
                raise  # which says nothing about its window
            return {}
        return reply if isinstance(reply, dict) else {}


def trained_window(ollama_model_info: Mapping[str, Any] | None) -> int | None:
    facts = ollama_model_info or {}
    return facts.get(f"{facts.get('general.architecture')}.context_length")
