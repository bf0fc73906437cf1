"""Pinecone, by its HTTP client. A collection is a namespace of an index that the user has made."""

import os
import re
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pinecone
import tenacity

from openbook.core.records import Vectors
from openbook.errors import InputError
from openbook.stores.sql.log import ChunkRef, Position
from openbook.stores.sql.visible import Visible

_MOST_RECORDS, _MOST_BYTES = 1000, 2_000_000  # in one write
_MOST_IN_A_FILTER = _MOST_RESULTS = 10_000
_DECIMALS, _BYTES_A_NUMBER, _BYTES_A_RECORD = 6, 12, 200  # as JSON; a record's id and metadata
_RETRIES = pinecone.RetryConfig(max_retries=2, backoff_factor=0.1, max_wait=1)
_LONGEST_PAUSE = 1.0
_BOOKMARK = "mark"  # the id of the record that holds the position in the log
_ONLY_CHUNKS = {"document": {"$exists": True}}
_CREATE = "`Pinecone().indexes.create(name=…, dimension=…, metric='cosine')`, at the dimension that `status` shows"


class Pinecone:
    def __init__(self, address: str, timeout: float) -> None:
        if not re.fullmatch(r"[a-z0-9-]{1,45}", address):
            raise InputError("Write `vector_index` as pinecone:INDEX, by its name, and put a key in PINECONE_API_KEY.")
        self._name, self._timeout = address, timeout
        self._api_key = os.environ.get("PINECONE_API_KEY", "").strip()
        self._lock = threading.Lock()
        self._dimension = 0
        self._index: Any = None

    def collections(self) -> list[str]:
        with self._connected() as index:
            return [namespace.name for page in index.list_namespaces(prefix="Openbook_") for namespace in page]

    def create(self, collection: str, dimension: int) -> None:
        """Check that the index suits. A namespace comes into being with its first record."""
        with self._connected():
            if self._dimension != dimension:
                self.close()  # so that an index made anew is noticed
                raise ValueError(
                    f"it has {self._dimension} dimensions and the embedder gives {dimension}; "
                    f"name an index made with dimension {dimension}"
                )

    def drop(self, collection: str) -> None:
        with self._connected() as index, suppress(pinecone.NotFoundError):
            bookmark = _metadata(index, collection, _BOOKMARK)
            index.delete_namespace(name=collection)
            if bookmark is not None:
                self._wait_until(lambda: _metadata(index, collection, _BOOKMARK) != bookmark)

    def position(self, collection: str) -> Position | None:
        with self._connected() as index:
            bookmark = _metadata(index, collection, _BOOKMARK)
        return Position.decode(bookmark["position"]) if bookmark else None

    def set_position(self, collection: str, position: Position) -> None:
        """Store the position, and wait until it can be read back, since reads lag writes, in order.

        It waits for a receipt of its own, as another writer may replace the bookmark.
        """
        with self._connected() as index:
            receipt = f"receipt-{secrets.token_hex(8)}"
            [vector] = _json_rows(np.zeros((1, self._dimension), np.float32))
            fields = {"position": position.encode(), "receipt": receipt}

            def resend_if_late(state: tenacity.RetryCallState) -> None:
                if state.upcoming_sleep == _LONGEST_PAUSE:  # another writer may have dropped the namespace
                    index.upsert(vectors=[(receipt, vector, fields)], namespace=collection)

            index.upsert(vectors=[(_BOOKMARK, vector, fields), (receipt, vector, fields)], namespace=collection)
            self._wait_until(lambda: _metadata(index, collection, receipt) is not None, resend_if_late)
            index.delete(ids=[receipt], namespace=collection)

    def put(self, collection: str, refs: Sequence[ChunkRef], vectors: Vectors) -> None:
        size = min(_MOST_RECORDS, _MOST_BYTES // (vectors.shape[1] * _BYTES_A_NUMBER + _BYTES_A_RECORD))
        with self._connected() as index:
            for at in range(0, len(refs), size):
                batch = zip(refs[at : at + size], _json_rows(vectors[at : at + size]), strict=True)
                records = [(str(ref.chunk), row, ref._asdict()) for ref, row in batch]
                index.upsert(vectors=records, namespace=collection)

    def delete(self, collection: str, chunks: Sequence[int]) -> None:
        with self._connected() as index:
            for at in range(0, len(chunks), _MOST_RECORDS):
                index.delete(ids=[str(chunk) for chunk in chunks[at : at + _MOST_RECORDS]], namespace=collection)

    def nearest(self, collection: str, query: Vectors, visible: Visible, limit: int) -> list[int]:
        filters: list[dict[str, Any]] = [{field: {"$in": ids}} for field, ids in visible.in_parts(_MOST_IN_A_FILTER)]
        request = {"namespace": collection, "vector": _json_rows(query[None])[0], "top_k": min(limit, _MOST_RESULTS)}
        with self._connected() as index:
            found = (index.query(**request, filter=where) for where in filters or [_ONLY_CHUNKS])
            return [int(match.id) for result in found for match in result.matches]

    def refs(self, collection: str) -> list[ChunkRef]:
        refs = []
        with self._connected() as index:
            for page in index.list(namespace=collection):
                if ids := [item.id for item in page.vectors if item.id.isdecimal()]:
                    for record in index.fetch(ids=ids, namespace=collection).vectors.values():
                        refs.append(ChunkRef.from_fields({**(record.metadata or {}), "chunk": record.id}))
        return refs

    def close(self) -> None:
        with self._lock:
            index, self._index = self._index, None
        if index is not None:
            index.close()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """Give the index, connecting on first use, and keep the API key out of what it raises."""
        try:
            with self._lock:
                index = self._index = self._index or self._connect()
            yield index
        except pinecone.UnauthorizedError:
            raise PermissionError("the key was refused; set PINECONE_API_KEY to a key of the index's project") from None
        except Exception as error:
            if self._api_key and self._api_key in str(error):
                raise RuntimeError(str(error).replace(self._api_key, "***")) from None
            raise

    def _connect(self) -> Any:
        if not self._api_key:
            raise PermissionError("there is no key; set PINECONE_API_KEY")
        each_try = self._timeout / (_RETRIES.max_retries + 1)
        with pinecone.Pinecone(self._api_key, timeout=each_try, retry_config=_RETRIES) as client:
            try:
                described = client.indexes.describe(self._name)
            except pinecone.NotFoundError:
                raise LookupError(f"the key's project has no such index; create it with {_CREATE}") from None
            if _is_document_index(described):
                raise ValueError(f"it is a document index, which refuses the vectors API; make another with {_CREATE}")
            self._dimension = getattr(described, "dimension", None) or 0
            if not self._dimension:
                raise ValueError("it is not an index of dense vectors; name one made with a dimension and a metric")
            if described.metric not in ("cosine", "dotproduct"):
                raise ValueError(f"its metric is {described.metric}; name an index made with cosine or dotproduct")
            index: Any = client.index(self._name)
        index._http._client._transport._config = _RETRIES  # it does not pass them on, and would wait for minutes
        return index

    def _wait_until(
        self, is_readable: Callable[[], bool], before_sleep: Callable[[tenacity.RetryCallState], None] | None = None
    ) -> None:
        """Poll, at growing intervals, until a write can be read back."""
        poll = tenacity.Retrying(
            retry=tenacity.retry_if_not_result(bool),
            wait=tenacity.wait_exponential(multiplier=0.01, max=_LONGEST_PAUSE),
            stop=tenacity.stop_after_delay(self._timeout),
            before_sleep=before_sleep,
        )
        try:
            poll(is_readable)
        except tenacity.RetryError:
            raise TimeoutError(
                f"a write could not be read back within {self._timeout:g} s; raise `request_timeout`"
            ) from None


def _is_document_index(described: Any) -> bool:
    """Whether an index searches a field that its maker named. A vector index has only Pinecone's reserved names."""
    for name, field in described.schema.fields.items():
        is_vector = isinstance(field, pinecone.DenseVectorField | pinecone.SparseVectorField)
        is_searched_text = any(getattr(field, way, None) for way in ("full_text_search", "embed", "sparse_embed"))
        if (is_vector or is_searched_text) and name not in ("_values", "_sparse_values"):
            return True
    return False


def _metadata(index: Any, namespace: str, record_id: str) -> dict[str, Any] | None:
    record = index.fetch(ids=[record_id], namespace=namespace).vectors.get(record_id)
    return record.metadata if record else None


def _json_rows(vectors: Vectors) -> list[list[float]]:
    """Round vectors, which halves their JSON. Pinecone refuses one that is all zeros, so that gets a tiny value."""
    rounded = vectors.astype(np.float64).round(_DECIMALS)
    rounded[~rounded.any(axis=1), 0] = 10**-_DECIMALS
    rows: list[list[float]] = rounded.tolist()
    return rows
