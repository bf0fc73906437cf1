"""Reading, chunking and embedding on a Dask cluster.

Tasks only compute, and this process alone writes. So Dask may run a dead worker's task again, and nothing is doubled.
"""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import distributed

from openbook import __version__
from openbook.cluster import tasks
from openbook.connectors import Blob
from openbook.core.listing import FileBlob
from openbook.core.protocols import Archive, Embedder, FileParser
from openbook.errors import InputError, OpenbookError, ReadError
from openbook.types import Document

T = TypeVar("T")
R = TypeVar("R")
_TASKS_PER_THREAD = 2


class DaskCluster:
    """The `Cluster` behind a Dask scheduler, connected on first use."""

    def __init__(self, address: str, timeout: float) -> None:
        self._address, self._timeout = address, timeout

    @cached_property
    def _client(self) -> Any:
        try:
            client: Any = distributed.Client(self._address, timeout=min(10, self._timeout), set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self._address} ({error}). Check `scheduler`.") from None
        try:
            client.wait_for_workers(1, timeout=self._timeout)
            versions = set(client.run(lambda: __import__("openbook").__version__, on_error="return").values())
        except TimeoutError:
            versions = set()
        if versions != {__version__}:
            client.close()
            raise InputError(
                f"{self._address} needs workers, each with Openbook {__version__}. Start some with `dask worker`."
            )
        return client

    @property
    def width(self) -> int:
        with self._translate_errors():
            return max(1, sum(self._client.nthreads().values()))

    def map(self, work: Callable[[Embedder, T], R], embedder: Callable[[], Embedder], items: Sequence[T]) -> list[R]:
        return list(self.results(partial(tasks.with_embedder, work, embedder), items))

    def results(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Run `work` on each item, and yield the results in order, with a bounded number in flight."""
        if not items:  # nothing to connect for
            return
        in_flight: deque[Any] = deque()
        most_in_flight = _TASKS_PER_THREAD * self.width
        try:
            with self._translate_errors():
                for item in items:
                    # Bound to its argument, so that Dask does not look for keys and tasks inside users' data.
                    in_flight.append(self._client.submit(partial(work, item), pure=False))
                    while len(in_flight) >= most_in_flight:
                        yield self._result(in_flight.popleft())
                while in_flight:
                    yield self._result(in_flight.popleft())
        finally:
            in_flight.clear()  # which cancels them

    def result(self, work: Callable[[T], R], item: T) -> R:
        """Run `work` on one item. It may be called on several threads."""
        with self._translate_errors():
            result: R = self._result(self._client.submit(partial(work, item), pure=False))
        return result

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def _result(self, future: Any) -> Any:
        """Wait for a task, however long it takes, for as long as the cluster has workers."""
        while True:
            try:
                return future.result(timeout=self._timeout)
            except TimeoutError:
                if future.status == "error" or not self._client.nthreads():
                    raise OSError("it has no workers left, or a task timed out") from None

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn a failure of the cluster into an error with a remedy, and disconnect."""
        try:
            yield
        except (OSError, CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError) as error:
            self.close()
            raise OpenbookError(
                f"The Dask cluster at {self._address} failed ({str(error)[:200]}). What was done is kept: mend the "
                "cluster, and run the same command again."
            ) from error


class ClusterParsers:
    """Parses files on a cluster. It sends each file's bytes, so workers need no shared disk."""

    def __init__(self, cluster: DaskCluster, here: FileParser) -> None:
        self._cluster, self._local_parser = cluster, here

    def version(self, name: str) -> str | None:
        return self._local_parser.version(name)

    def load(self, path: str) -> Blob:
        return self._local_parser.load(path)

    def is_archive(self, name: str) -> bool:
        return self._local_parser.is_archive(name)

    def open_archive(self, blob: Blob) -> Archive:
        return self._local_parser.open_archive(blob)

    @property
    def width(self) -> int:
        return _TASKS_PER_THREAD * self._cluster.width

    @contextmanager
    def started(self) -> Iterator[Callable[[Blob], Document | ReadError]]:
        work = partial(tasks.parse, self._local_parser, secrets.token_hex(8))
        yield lambda blob: self._cluster.result(work, _without_path(blob))


def _without_path(blob: Blob) -> Blob:
    """A file's place on this machine means nothing on a worker."""
    return Blob(blob.name, blob.data, blob.modified) if isinstance(blob, FileBlob) else blob
