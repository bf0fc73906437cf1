"""What every hosted model shares: a client made on first use, retries, and errors that hold no key."""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import count
from threading import BoundedSemaphore
from time import sleep
from typing import Any, ClassVar, TypeVar

from openbook.errors import ModelError
from openbook.models.providers.faults import Fault, TooLongError, diagnose
from openbook.models.providers.options import Options
from openbook.models.providers.provider import Provider

T = TypeVar("T")
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 20.0, 120.0
_LONGEST_DETAIL = 300
_LOOKS_SECRET = re.compile(r"\bsk-[\w*-]+|\bAIza[\w-]+|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)")


class HostedModel(ABC):
    provider: ClassVar[Provider]

    def __init__(self, model: str, options: Options) -> None:
        self.name = f"{self.provider.name}:{model}"
        self._model, self._options = model, options
        self._in_flight = BoundedSemaphore(options.concurrency)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @abstractmethod
    def _connect(self) -> Any:
        """The SDK's client. Its own retries stay off, or they would multiply with ours."""

    def _client_key(self) -> object:
        """The key inside the user's own client."""
        return getattr(self._options.client, "api_key", None)

    @cached_property
    def _client(self) -> Any:
        return self._connect()

    def _retrying(self, request: Callable[[], T]) -> T:
        tries = count(1)
        while True:
            try:
                with self._in_flight:
                    return request()
            except ModelError:
                raise
            except Exception as error:
                fault = diagnose(error, self.provider)
            self._pause_or_raise(fault, next(tries))

    def _pause_or_raise(self, fault: Fault, tries: int) -> None:
        """Call this outside `except`, so that the SDK's exception, which holds the key, is not chained."""
        if fault.retry_after is not None and fault.retry_after > _LONGEST_RETRY_AFTER:
            fault.may_pass, fault.remedy = False, f"Try again in {fault.retry_after:.0f} seconds, as it asks."
        if not fault.may_pass or tries > self._options.retries:
            detail = self._without_keys(fault.detail)[:_LONGEST_DETAIL].rstrip(".")
            told = f"{self.name} {fault.cause}{f' on try {tries}' if tries > 1 else ''}{detail and ': '}{detail}."
            raise (TooLongError if fault.is_too_long else ModelError)(f"{told} {fault.remedy}")
        backoff = min(_FIRST_PAUSE * 2 ** (tries - 1), _LONGEST_PAUSE) * random.uniform(0.75, 1)
        sleep(backoff if fault.retry_after is None else max(0.0, fault.retry_after))

    def _without_keys(self, text: str) -> str:
        for key in (*self.provider.keys(), self._client_key()):
            if isinstance(key, str) and len(key.strip()) > 3:  # a placeholder such as "x" is in every sentence
                text = text.replace(key.strip(), "[key]")
        return " ".join(_LOOKS_SECRET.sub("[key]", text).split())
