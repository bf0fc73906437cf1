"""Embeds through any provider: in batches, side by side, with nothing cut and nothing paid for twice."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from openbook.core import meter
from openbook.core.records import Space, Vectors
from openbook.errors import ModelError, UnfinishedBatchError
from openbook.models.own import unit_vectors
from openbook.models.providers.diagnosis import RefusedError, TooLongError
from openbook.models.providers.hosted import HostedModel
from openbook.models.providers.prices import Tokens
from openbook.models.providers.sizes import cautious_tokens, halves, parts_within
from openbook.text.words import estimate_tokens, well_formed

_SPECIAL_TOKENS = 4
_REQUEST_TOKENS = 100_000  # under OpenAI's 300,000 even if every byte is a token
_SHORTEST_HALVED = 64


class Embedded(NamedTuple):
    """A provider's reply: a vector for each text, and the tokens that it billed, if it says."""

    vectors: Any
    tokens: float | None


class _Part(NamedTuple):
    """A text, or part of one that is longer than the window."""

    text_index: int
    text: str


_Batch = list[_Part]


class HostedEmbedder(HostedModel):
    """An embedder behind a provider's API. An adapter gives its limits, and makes one request in `_request`."""

    _learned_texts_per_request: int | None = None
    """Set once a server has refused a batch, and taken it in parts."""

    @abstractmethod
    def _request(self, texts: list[str], *, is_query: bool) -> Embedded: ...

    @abstractmethod
    def _tokens_per_text(self) -> int: ...

    @abstractmethod
    def _texts_per_request(self) -> int: ...

    @cached_property
    def space(self) -> Space:
        options = self._options
        return Space(
            self.name,
            revision="shortened" if options.dimensions else "",
            query_prefix=options.query_prefix,
            passage_prefix=options.passage_prefix,
            dimension=options.dimensions or options.recorded_dimension or self._probe_dimension(),
        )

    @cached_property
    def window(self) -> int:
        prefixes = self.count_tokens([self._options.query_prefix, self._options.passage_prefix])
        return self._tokens_per_text() - max(prefixes) - _SPECIAL_TOKENS

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [cautious_tokens(text) for text in texts]

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, is_query=False)

    def embed_query(self, text: str) -> Vectors:
        return self._embed([text], is_query=True).ravel()

    def _probe_dimension(self) -> int:
        probe = [_Part(0, "a")]
        return int(self._accept(probe, self._send(probe, is_query=False), dimension=None).shape[1])

    def _embed(self, texts: Sequence[str], *, is_query: bool) -> Vectors:
        """Embed texts. One that is sent in several parts gets the mean of their vectors, weighted by length."""
        sums = np.zeros((len(texts), self.space.dimension), np.float32)
        if not texts:
            return sums
        waiting = list(self._batches(texts))[::-1]
        failure = self._send_all(waiting, sums, is_query=is_query)
        vectors = unit_vectors(sums, len(texts), self.space.dimension, self.name)
        if failure is None:
            return vectors
        unfinished = {part.text_index for batch in waiting for part in batch}
        done = {index: vector for index, vector in enumerate(vectors) if index not in unfinished}
        if done:
            raise UnfinishedBatchError(str(failure), done)
        raise failure

    def _batches(self, texts: Sequence[str]) -> Iterator[_Batch]:
        batch: _Batch = []
        tokens, most_texts = 0, self._learned_texts_per_request or self._texts_per_request()
        for index, text in enumerate(texts):
            for part in parts_within(well_formed(text), self.window):
                if len(batch) == most_texts or tokens + estimate_tokens(part) > _REQUEST_TOKENS:
                    yield batch
                    batch, tokens = [], 0
                batch.append(_Part(index, part))
                tokens += estimate_tokens(part)
        yield batch

    def _send_all(self, waiting: list[_Batch], sums: Vectors, *, is_query: bool) -> ModelError | None:
        """Send the waiting batches, add their vectors to `sums`, and return the first failure.

        After a failure nothing new is sent, and what is in flight is kept. The rest is left in `waiting`.
        """
        failure: ModelError | None = None
        refused_sizes: list[int] = []
        running: dict[Future[Embedded], _Batch] = {}
        with ThreadPoolExecutor(self._options.concurrency) as pool:
            while running or (waiting and not failure):
                while waiting and not failure and len(running) < self._options.concurrency:
                    batch = waiting.pop()
                    running[pool.submit(self._send, batch, is_query=is_query)] = batch
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    batch = running.pop(future)
                    try:
                        vectors = self._accept(batch, future.result(), self.space.dimension)
                    except ModelError as error:
                        if smaller := _split_batch(batch, error):
                            waiting += smaller
                            if not isinstance(error, TooLongError):
                                refused_sizes.append(len(batch))
                        else:
                            waiting.append(batch)
                            failure = failure or error
                        continue
                    for part, vector in zip(batch, vectors, strict=True):
                        sums[part.text_index] += vector * len(part.text)
        if refused_sizes and not failure:
            self._learned_texts_per_request = math.ceil(min(refused_sizes) / 2)
        return failure

    def _send(self, batch: _Batch, *, is_query: bool) -> Embedded:
        prefix = self._options.query_prefix if is_query else self._options.passage_prefix
        return self._call_model(partial(self._request, [prefix + part.text for part in batch], is_query=is_query))

    def _accept(self, batch: _Batch, embedded: Embedded, dimension: int | None) -> Vectors:
        """Charge for a reply, even if its vectors are bad, and check them. Call it on the meter's thread."""
        tokens = embedded.tokens or sum(estimate_tokens(part.text) for part in batch)
        meter.charge(self._pricing.token_usage(Tokens(int(tokens))))
        return unit_vectors(embedded.vectors, len(batch), dimension, self.name)


def _split_batch(batch: _Batch, error: ModelError) -> list[_Batch]:
    """Halve a batch that was refused, or its only text if that was too long. Empty if halving cannot help."""
    if not isinstance(error, RefusedError):
        return []
    if len(batch) > 1:
        return [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    [(index, text)] = batch
    if len(text) < _SHORTEST_HALVED or not isinstance(error, TooLongError):
        return []
    return [[_Part(index, half)] for half in halves(text)]
