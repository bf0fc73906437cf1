"""Asks a server that imitates OpenAI or Anthropic how many tokens it takes, which neither API has a field for."""

from collections.abc import Mapping
from typing import Any

from openbook.models.providers.faults import status_of

OLLAMA_DEFAULT_WINDOW = 4096
_VENDOR_HOSTS = (".openai.com", ".anthropic.com", ".azure.com", ".amazonaws.com", ".api.aws", ".googleapis.com")


def is_vendor(client: Any) -> bool:
    """Whether this is the provider's own service, or a cloud's copy of it."""
    return f".{client.base_url.host}".endswith(_VENDOR_HOSTS) or "Azure" in type(client).__name__


def served_window(client: Any, model: str) -> int | None:
    root = str(client.base_url).rstrip("/").removesuffix("/v1")

    def ask(path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        try:
            url = root + path
            reply = client.post(url, body=body, cast_to=object) if body else client.get(url, cast_to=object)
        except Exception as error:
            if status_of(error) is None and not isinstance(error, ValueError):
                raise  # the server is down, which says nothing about its window
            return {}
        return reply if isinstance(reply, dict) else {}

    for listed in ask("/v1/models").get("data") or []:  # vLLM
        if listed.get("id") == model and listed.get("max_model_len"):
            return int(listed["max_model_len"])
    if slot := ask("/props").get("default_generation_settings", {}).get("n_ctx"):  # llama.cpp
        return int(slot)
    if "models" not in ask("/api/ps"):
        return None
    # Ollama settles a model's window as it loads it, and a request with no prompt does only that.
    ask("/api/generate", {"model": model, "stream": False})
    for loaded in ask("/api/ps").get("models") or []:
        if loaded.get("name") in (model, f"{model}:latest") and loaded.get("context_length"):
            return int(loaded["context_length"])
    trained = trained_window(ask("/api/show", {"model": model}).get("model_info"))
    return min(trained or OLLAMA_DEFAULT_WINDOW, OLLAMA_DEFAULT_WINDOW)


def trained_window(ollama_model_info: Mapping[str, Any] | None) -> int | None:
    facts = ollama_model_info or {}
    return facts.get(f"{facts.get('general.architecture')}.context_length")
