"""Which failed requests are tried again, and after how long.

The SDKs' own retries stay off, as they disagree: Ollama's has none, Google's ignores Retry-After, Cohere's cuts it to
a minute, and none repeats a reply that came empty or broke off.
"""

from collections.abc import Callable
from time import sleep
from typing import NoReturn

import tenacity

from openbook.models.providers.diagnosis import RequestError

_BACKOFF = tenacity.wait_exponential(multiplier=0.375, max=20) + tenacity.wait_random(0, 0.25)
# Most limits are for a minute, which the first three pauses outlast.
_RATE_LIMIT_BACKOFF = tenacity.wait_exponential(multiplier=10, max=60) + tenacity.wait_random(0, 2)


def retrying(retries: int, give_up: Callable[[RequestError, int], NoReturn]) -> tenacity.Retrying:
    """Repeat a request while it raises a transient `RequestError`, up to `retries` more times.

    `give_up` gets the last error and the number of tries. It runs outside any `except`, so what it raises is not
    chained to the SDK's exception, which holds the API key.
    """
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(RequestError),
        stop=lambda state: state.attempt_number > retries or not _last_error(state).is_transient,
        wait=_pause,
        sleep=sleep,
        retry_error_callback=lambda state: give_up(_last_error(state), state.attempt_number),
    )


def _pause(state: tenacity.RetryCallState) -> float:
    error = _last_error(state)
    if error.retry_after is not None:
        return max(0.0, error.retry_after)
    return _RATE_LIMIT_BACKOFF(state) if error.is_rate_limit else _BACKOFF(state)


def _last_error(state: tenacity.RetryCallState) -> RequestError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RequestError)
    return error
