"""Weaviate, by its client, which speaks HTTP for collections and gRPC for objects. WEAVIATE_API_KEY is passed on."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

import grpc  # type: ignore[import-untyped]
from weaviate import WeaviateClient
from weaviate.classes.config import Configure, DataType, Property, VectorDistances
from weaviate.classes.data import DataObject
from weaviate.classes.init import Auth
from weaviate.classes.query import Filter
from weaviate.config import AdditionalConfig, GrpcConfig, Timeout
from weaviate.connect import ConnectionParams
from weaviate.exceptions import UnexpectedStatusCodeError

from openbook.core.records import Vectors
from openbook.errors import InputError
from openbook.stores.services.service import CollectionLimitError
from openbook.stores.sql.log import ChunkRef, Position
from openbook.stores.sql.visible import Visible

_MOST_OBJECTS, _MOST_BYTES = 1000, 4_000_000  # in one call; a server may take as little as 10 MB
_BYTES_AN_OBJECT = 300  # besides its vector
_MOST_IN_A_FILTER = _MOST_RESULTS = 10_000
_INVALID = 422
_COLLECTION_LIMIT = re.compile(r"USAGE_LIMIT_EXCEEDED|maximum number of collections")  # the second in older releases
_VECTOR = "default"
_BOOKMARK = UUID(int=1 << 127, version=4)  # holds the position in the log. It has no vector, so no search finds it
_CHANNEL = [
    ("grpc.enable_http_proxy", 0),  # as on the HTTP side
    ("grpc.min_reconnect_backoff_ms", 5000),  # despite its name, the time allowed for connecting
    ("grpc.max_reconnect_backoff_ms", 1000),  # else a server that is back goes unnoticed for two minutes
]


class Weaviate:
    def __init__(self, address: str, timeout: float) -> None:
        try:
            self._endpoints = endpoints(address)
        except ValueError:
            raise InputError(
                "Write `vector_index` as weaviate:http://HOST:PORT, with ?grpc=PORT or ?grpc=HOST:PORT if gRPC is "
                "not on port 50051 there, and put a key in WEAVIATE_API_KEY."
            ) from None
        self._timeout = timeout
        self._api_key = os.environ.get("WEAVIATE_API_KEY", "").strip()
        self._lock = threading.Lock()
        self._client: WeaviateClient | None = None

    def collections(self) -> list[str]:
        with self._connected() as collections:
            return list(collections.list_all())

    def create(self, collection: str, dimension: int) -> None:
        with self._connected() as collections:
            try:
                _create(collections, collection, Configure.VectorIndex.hnsw(distance_metric=VectorDistances.DOT))
            except UnexpectedStatusCodeError as error:
                if error.status_code != _INVALID:
                    raise
                # Some clusters allow only HFresh. It has no dot product, and on unit vectors the cosine is the same.
                _create(collections, collection, Configure.VectorIndex.hfresh(distance_metric=VectorDistances.COSINE))

    def drop(self, collection: str) -> None:
        with self._connected() as collections:
            collections.delete(collection)

    def position(self, collection: str) -> Position | None:
        with self._connected() as collections:
            if not collections.exists(collection):
                return None
            bookmark = collections.use(collection).query.fetch_object_by_id(_BOOKMARK)
        return Position.decode(bookmark.properties["position"]) if bookmark else None

    def set_position(self, collection: str, position: Position) -> None:
        self._insert(collection, [DataObject({"position": position.encode()}, _BOOKMARK)])

    def put(self, collection: str, refs: Sequence[ChunkRef], vectors: Vectors) -> None:
        size = min(_MOST_OBJECTS, _MOST_BYTES // (vectors.shape[1] * 4 + _BYTES_AN_OBJECT))
        for at in range(0, len(refs), size):
            batch = zip(refs[at : at + size], vectors[at : at + size].tolist(), strict=True)
            objects = [DataObject(ref._asdict(), _uuid(ref.chunk), {_VECTOR: row}) for ref, row in batch]
            self._insert(collection, objects)

    def delete(self, collection: str, chunks: Sequence[int]) -> None:
        with self._connected() as collections:
            for at in range(0, len(chunks), _MOST_OBJECTS):
                batch = Filter.by_id().contains_any([_uuid(chunk) for chunk in chunks[at : at + _MOST_OBJECTS]])
                if failed := collections.use(collection).data.delete_many(batch).failed:
                    raise RuntimeError(f"it failed to delete {failed} of the objects")

    def nearest(self, collection: str, query: Vectors, visible: Visible, limit: int) -> list[int]:
        filters: list[Any] = [
            Filter.by_property(field).contains_any(ids) for field, ids in visible.in_parts(_MOST_IN_A_FILTER)
        ]
        request = {"limit": min(limit, _MOST_RESULTS), "target_vector": _VECTOR, "return_properties": ["chunk"]}
        with self._connected() as collections:
            search = collections.use(collection).query.near_vector
            found = (search(query.tolist(), filters=where, **request) for where in filters or [None])
            return [match.properties["chunk"] for result in found for match in result.objects]

    def refs(self, collection: str) -> list[ChunkRef]:
        with self._connected() as collections:
            cursor = collections.use(collection).iterator(
                return_properties=[*ChunkRef._fields], cache_size=_MOST_OBJECTS
            )
            return [ChunkRef.from_fields(found.properties) for found in cursor if found.uuid != _BOOKMARK]

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client is not None:
            client.close()

    def _insert(self, collection: str, objects: Sequence[DataObject[Any, None]]) -> None:
        with self._connected() as collections:
            if not collections.exists(collection):  # else the server would make one, and guess its schema
                raise LookupError(f"the collection {collection} is gone")
            if errors := list(collections.use(collection).data.insert_many(objects).errors.values()):
                raise RuntimeError(f"it refused {len(errors)} of {len(objects)} objects: {errors[0].message}")

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """Give the client's collections, connecting on first use, and keep the API key out of what it raises."""
        try:
            with self._lock:
                client = self._client = self._client or self._connect()
            yield client.collections
        except Exception as error:
            if isinstance(error, UnexpectedStatusCodeError) and error.status_code == 401:
                raise PermissionError("it wants a valid key; set WEAVIATE_API_KEY") from None
            if self._api_key and self._api_key in str(error):
                raise RuntimeError(str(error).replace(self._api_key, "***")) from None
            raise

    def _connect(self) -> WeaviateClient:
        if not (self._api_key.isascii() and self._api_key.isprintable()):  # the HTTP library would quote it
            raise ValueError("WEAVIATE_API_KEY holds a character that no key has; set it again")
        client = WeaviateClient(
            self._endpoints,
            auth_client_secret=Auth.api_key(self._api_key) if self._api_key else None,
            additional_config=AdditionalConfig(
                timeout=Timeout(query=self._timeout, insert=self._timeout, init=self._timeout),
                grpc_config=GrpcConfig(channel_options=_CHANNEL),
            ),
            skip_init_checks=True,  # one of them calls PyPI
        )
        try:
            client.connect()
        except Exception:
            client.close()
            raise
        stub: Any = client._connection.grpc_stub
        stub.Search, stub.BatchObjects = self._without_retries(stub.Search), self._without_retries(stub.BatchObjects)
        return client

    def _without_retries(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a gRPC call so that it fails at once when the server is unavailable.

        The client has no setting for its retries, and would sleep for a minute on an error that it knows.
        """
        address = f"{self._endpoints.grpc.host}:{self._endpoints.grpc.port}"

        def once(*arguments: Any, **named: Any) -> Any:
            try:
                return call(*arguments, **named)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                raise ConnectionError(
                    f"gRPC does not answer at {address}; if it is elsewhere, add ?grpc=HOST:PORT. {error.details()}"
                ) from None

        return once


def _create(collections: Any, name: str, index: Any) -> None:
    """Create a collection with this vector index, unless it exists."""
    vectors = Configure.Vectors.self_provided(name=_VECTOR, vector_index_config=index)
    properties = [Property(name=field, data_type=DataType.INT) for field in ChunkRef._fields]
    properties.append(Property(name="position", data_type=DataType.TEXT))  # a number would be rounded
    try:
        collections.create(name, properties=properties, vector_config=vectors)
    except UnexpectedStatusCodeError as error:
        if collections.exists(name):
            return
        if _COLLECTION_LIMIT.search(str(error)):
            raise CollectionLimitError("it allows no more collections; delete one, or raise its limit") from None
        raise


def endpoints(address: str) -> ConnectionParams:
    """Work out the HTTP and gRPC endpoints from an address."""
    url = urlsplit(address)
    host, is_secure = url.hostname, url.scheme == "https"
    options = dict(parse_qsl(url.query, strict_parsing=True))
    named = options.pop("grpc", "")
    if url.scheme not in ("http", "https") or not host or "@" in url.netloc or url.path.strip("/") or options:
        raise ValueError("not the address of a server")
    if is_secure and host.endswith(".weaviate.cloud"):
        grpc_host, grpc_port = f"grpc-{host}", 443
    elif is_secure and host.endswith(".weaviate.network"):
        grpc_host, grpc_port = host.replace(".", ".grpc.", 1), 443
    else:
        grpc_host, grpc_port = host, 50051
    given = urlsplit(f"//:{named}" if named.isdecimal() else f"//{named}")
    return ConnectionParams.from_params(
        http_host=_bracketed(host),
        http_port=url.port or (443 if is_secure else 80),
        http_secure=is_secure,
        grpc_host=_bracketed(given.hostname or grpc_host),
        grpc_port=given.port or grpc_port,
        grpc_secure=is_secure,
    )


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _uuid(chunk: int) -> UUID:
    return UUID(int=chunk, version=4)
