"""What a call cost: by the user's prices, then by the table that ships inside genai-prices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from openbook.types import Usage

Prices = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Tokens:
    input_tokens: int
    """All of them, with those read from the provider's cache and written to it."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


def priced(name: str, tokens: Tokens, prices: Prices) -> Usage:
    if name in prices:
        counts = (tokens.input_tokens, tokens.output_tokens)
        return Usage(*counts, sum(count * price for count, price in zip(counts, prices[name], strict=False)) / 1e6)
    listing = _listing(name, tokens)
    return Usage(tokens.input_tokens, tokens.output_tokens, float(listing.total_price) if listing else None)


def priced_searches(name: str, searches: float, prices: Prices) -> Usage:
    return Usage(cost=searches * prices[name][0] / 1000 if name in prices else None)


def listed_window(name: str) -> int | None:
    listing = _listing(name, Tokens(0))
    return listing.model.context_window if listing else None


def _listing(name: str, tokens: Tokens) -> Any:
    provider, _, model = name.partition(":")
    if provider == "ollama":
        return None
    try:
        import genai_prices

        counts = {kind: count for kind, count in asdict(tokens).items() if count}
        return genai_prices.calc_price(genai_prices.Usage(**counts), model, provider_id=provider)
    except (ImportError, LookupError, ValueError):
        return None
