"""What every hosted model shares: a client made on first use, a bound on its calls, and errors that hold no API key."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import BoundedSemaphore
from typing import Any, ClassVar, NoReturn, TypeVar

from openbook.errors import ModelError
from openbook.models.providers.diagnosis import RequestError, diagnose
from openbook.models.providers.options import Options
from openbook.models.providers.prices import Pricing
from openbook.models.providers.provider import Provider
from openbook.models.providers.retries import retrying

T = TypeVar("T")
_LONGEST_DETAIL = 300
_LOOKS_SECRET = re.compile(r"\bsk-[\w*-]+|\bAIza[\w-]+|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)")


class HostedModel(ABC):
    """A model that is called through its provider's SDK."""

    provider: ClassVar[Provider]

    def __init__(self, model: str, options: Options) -> None:
        self.name = f"{self.provider.name}:{model}"
        self._model = model
        self._options = options
        self._pricing = Pricing(self.provider.name, model, options.prices.get(self.name))
        self._slots = BoundedSemaphore(options.concurrency)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @abstractmethod
    def _connect(self) -> Any:
        """Make the SDK's client. Its own retries stay off, or they would multiply with ours."""

    def _client_api_key(self) -> object:
        """The API key inside the user's own client."""
        return getattr(self._options.client, "api_key", None)

    @cached_property
    def _client(self) -> Any:
        return self._connect()

    def _call_model(self, request: Callable[[], T]) -> T:
        """Make a request with retries. Each try takes one of the `concurrency` slots, and a pause holds none."""

        def in_a_slot() -> T:
            with self._slots:
                return request()

        return self._with_retries(in_a_slot)

    def _with_retries(self, request: Callable[[], T]) -> T:
        """Make a request with retries and no slot, as a look-up of the model's window may come from within a call."""

        def attempt() -> T:
            with self._translate_errors():
                return request()

        return retrying(self._options.retries, self._give_up)(attempt)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn any SDK's exception into a `RequestError`."""
        try:
            yield
        except (ModelError, RequestError):
            raise
        except Exception as error:
            raise diagnose(error, self.provider) from error

    def _give_up(self, error: RequestError, tries: int) -> NoReturn:
        """Raise the error that the user sees: one line, with a remedy."""
        message = f"{self.name} {error.cause}"
        if tries > 1:
            message += f" on try {tries}"
        if detail := self._without_api_keys(error.detail)[:_LONGEST_DETAIL].rstrip("."):
            message += f": {detail}"
        raise error.error_class(f"{message}. {error.remedy}")

    def _without_api_keys(self, text: str) -> str:
        for api_key in (*self.provider.api_keys(), self._client_api_key()):
            if isinstance(api_key, str) and len(api_key.strip()) > 3:  # a placeholder such as "x" is in every sentence
                text = text.replace(api_key.strip(), "[key]")
        return " ".join(_LOOKS_SECRET.sub("[key]", text).split())
