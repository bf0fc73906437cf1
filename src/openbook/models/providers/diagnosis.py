"""Reads any SDK's exception: what went wrong, what the user can do, and whether another try may help."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from openbook.errors import ModelError
from openbook.models.providers.provider import Provider

_TOO_LONG = re.compile(
    r"too (long|large|many tokens)|context[ _](length|size|window)|max\w* .{0,30}tokens|tokens .{0,30}(exceed|at most)"
    r"|less than \d+ tokens",
    re.IGNORECASE,
)
_BAD_API_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")  # Google's stand-in for Retry-After
_LONGEST_RETRY_AFTER = 120.0
_INVALID = (400, 422)


class RefusedError(ModelError):
    """The provider found the request invalid."""


class TooLongError(RefusedError):
    """The provider refused a request for its size."""


@dataclass(eq=False)
class RequestError(Exception):
    """One try of a request failed. A caller never sees this, and gets a `ModelError` once the tries are over."""

    cause: str
    """Follows the model's name in a sentence, as "timed out" does."""
    remedy: str
    is_transient: bool = False
    """Whether another try may succeed."""
    is_rate_limit: bool = False
    error_class: type[ModelError] = ModelError
    """What the caller gets once the tries are over."""
    detail: str = ""
    """The provider's own words, which may quote an API key."""
    retry_after: float | None = None
    """The seconds that the provider asks to be left alone for."""


def diagnose(error: Exception, provider: Provider) -> RequestError:
    """Classify an SDK's exception."""
    status = status_of(error)
    diagnosis = _from_status(status, str(error), provider) if status else _from_exception(error, provider)
    diagnosis.detail = _detail(error)
    diagnosis.retry_after = _retry_after(error)
    if diagnosis.retry_after is not None and diagnosis.retry_after > _LONGEST_RETRY_AFTER:
        diagnosis.is_transient = False
        diagnosis.remedy = f"Try again in {diagnosis.retry_after:.0f} seconds, as it asks."
    return diagnosis


def status_of(error: Exception) -> int | None:
    """The HTTP error status. An error inside a stream has none."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) and status >= 400 else None


def is_refusal(error: Exception) -> bool:
    """Whether the server found the request invalid, so that another form of it may pass."""
    return status_of(error) in _INVALID


def is_unreachable(error: Exception) -> bool:
    return _stems_from(error, "ConnectError") or _stems_from(error, "ConnectTimeout")


def _from_status(status: int, message: str, provider: Provider) -> RequestError:
    if status in (401, 403, 498) or (status == 400 and _BAD_API_KEY.search(message)):
        return RequestError(f"refused the key ({status})", f"Check {provider.api_key_variables[0]}.")
    if status == 404:
        pull = ", and fetch it with `ollama pull`" if provider.name == "ollama" else f" and {provider.url_variable}"
        return RequestError("was not found (404)", f"Check the model's name{pull}.")
    if status == 402 or "insufficient_quota" in message:
        return RequestError(f"is out of credit ({status})", "Check the account's billing.")
    if status == 429:
        remedy = "Try again later, or lower `concurrency`."
        return RequestError("is over its rate limit (429)", remedy, is_transient=True, is_rate_limit=True)
    if status == 413 or _TOO_LONG.search(message):
        remedy = "Lower `context_tokens` or `k`."
        return RequestError(f"was sent too much text ({status})", remedy, error_class=TooLongError)
    if status >= 500 or status in (408, 409):
        return RequestError(f"had a server error ({status})", "Try again later.", is_transient=True)
    return RequestError(
        f"refused the request ({status})",
        "Check the model's name and the settings.",
        error_class=RefusedError if status in _INVALID else ModelError,
    )


def _from_exception(error: Exception, provider: Provider) -> RequestError:
    if _stems_from(error, "Timeout"):
        return RequestError("timed out", "Try again, or raise `request_timeout`.", is_transient=True)
    if is_unreachable(error):
        remedy = f"Check that the server is running, the network, and {provider.url_variable}."
        return RequestError("refused the connection or cannot be reached", remedy, is_transient=True)
    if isinstance(error, AttributeError | LookupError | TypeError):
        return RequestError(
            "did not answer as its API should", f"Check {provider.url_variable}, or the client you passed."
        )
    return RequestError("broke off its reply", "Try again.", is_transient=True)


def _stems_from(error: Exception, class_name: str) -> bool:
    """Whether the error, or one that led to it, has this in its class's name.

    Class names are all that five SDKs, over more than one HTTP library, have in common.
    """
    return any(class_name in type(link).__name__ for link in _chain(error))


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _detail(error: Exception) -> str:
    """The provider's own message, from wherever its SDK keeps it."""
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or str(body)
    return str(body or getattr(error, "message", None) or getattr(error, "error", None) or error)


def _retry_after(error: Exception) -> float | None:
    """The seconds that the provider asks for, in any of the forms that providers use."""
    for link in _chain(error):
        found = getattr(getattr(link, "response", link), "headers", None) or {}
        headers = {name.lower(): value for name, value in found.items()}
        with suppress(KeyError, ValueError):
            return float(headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    delay = _RETRY_DELAY.search(str(error))
    return float(delay[1]) if delay else None
