"""Fits text to a provider's limits without its tokenizer."""

import re

from openbook.text.words import estimate_tokens

_LIKELY_TOKEN = re.compile(r"[A-Z]?[a-z]{1,4}|\S")


def cautious_tokens(text: str) -> int:
    """High for prose, and for figures and codes, where each character may be a token. At least a third of the bytes."""
    return max(estimate_tokens(text), len(_LIKELY_TOKEN.findall(text)))


def halves(text: str) -> list[str]:
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle + 1)
    cut = space if space > 0 else middle
    return [text[:cut], text[cut:]]


def parts_within(text: str, tokens: int) -> list[str]:
    """Parts that add up to the text, less any that are blank. Providers refuse an empty text, so one stands in."""
    return [part for part in _halved(text, tokens) if part.strip()] or ["."]


def _halved(text: str, tokens: int) -> list[str]:
    if len(text) < 2 or cautious_tokens(text) <= tokens:
        return [text]
    return [part for half in halves(text) for part in _halved(half, tokens)]
