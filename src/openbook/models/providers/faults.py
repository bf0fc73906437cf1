"""Reads any SDK's exception: what went wrong, what the user can do, and whether another try may help."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from openbook.errors import ModelError
from openbook.models.providers.provider import Provider

_TOO_LONG = re.compile(
    r"too (long|large|many tokens)|context[ _](length|size|window)|max\w* .{0,30}tokens|tokens .{0,30}(exceed|at most)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")  # Google's stand-in for Retry-After


class TooLongError(ModelError):
    """The provider refused a request for its size."""


class Fault(Exception):  # noqa: N818 - never seen by a caller, who gets a ModelError
    def __init__(self, cause: str, remedy: str, *, may_pass: bool = False, is_too_long: bool = False) -> None:
        self.cause, self.remedy, self.may_pass, self.is_too_long = cause, remedy, may_pass, is_too_long
        self.detail = ""
        """The provider's own words, which may quote a key."""
        self.retry_after: float | None = None


def diagnose(error: Exception, provider: Provider) -> Fault:
    if isinstance(error, Fault):
        return error
    status = status_of(error)
    fault = _refusal(status, str(error), provider) if status else _breakdown(error, provider)
    fault.detail, fault.retry_after = _detail(error), _retry_after(error)
    return fault


def status_of(error: Exception) -> int | None:
    """The HTTP error status. An error inside a stream has none."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) and status >= 400 else None


def is_unreachable(error: Exception) -> bool:
    return _stems_from(error, "ConnectError") or _stems_from(error, "ConnectTimeout")


def _refusal(status: int, said: str, provider: Provider) -> Fault:
    if status in (401, 403, 498) or (status == 400 and _BAD_KEY.search(said)):
        return Fault(f"refused the key ({status})", f"Check {provider.key_variables[0]}.")
    if status == 404:
        pull = ", and fetch it with `ollama pull`" if provider.name == "ollama" else f" and {provider.url_variable}"
        return Fault("was not found (404)", f"Check the model's name{pull}.")
    if status == 402 or "insufficient_quota" in said:
        return Fault(f"is out of credit ({status})", "Check the account's billing.")
    if status == 429:
        return Fault("is over its rate limit (429)", "Try again later, or lower `concurrency`.", may_pass=True)
    if status == 413 or _TOO_LONG.search(said):
        return Fault(f"was sent too much text ({status})", "Lower `context_tokens` or `k`.", is_too_long=True)
    if status >= 500 or status in (408, 409):
        return Fault(f"had a server error ({status})", "Try again later.", may_pass=True)
    return Fault(f"refused the request ({status})", "Check the model's name and the settings.")


def _breakdown(error: Exception, provider: Provider) -> Fault:
    if _stems_from(error, "Timeout"):
        return Fault("timed out", "Try again, or raise `request_timeout`.", may_pass=True)
    if is_unreachable(error):
        remedy = f"Check that the server is running, the network, and {provider.url_variable}."
        return Fault("refused the connection or cannot be reached", remedy, may_pass=True)
    if isinstance(error, AttributeError | LookupError | TypeError):
        return Fault("did not answer as its API should", f"Check {provider.url_variable}, or the client you passed.")
    return Fault("broke off its reply", "Try again.", may_pass=True)


def _stems_from(error: Exception, kind: str) -> bool:
    """Class names are all that five SDKs, over more than one HTTP library, have in common."""
    return any(kind in type(link).__name__ for link in _chain(error))


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _detail(error: Exception) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or str(body)
    return str(body or getattr(error, "message", None) or getattr(error, "error", None) or error)


def _retry_after(error: Exception) -> float | None:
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
