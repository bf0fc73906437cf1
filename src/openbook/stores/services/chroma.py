"""Chroma, by its HTTP client. CHROMA_API_KEY, CHROMA_TENANT and CHROMA_DATABASE are passed on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import chromadb
from chromadb.config import Settings
from chromadb.errors import NotFoundError

from openbook.core.records import Vectors
from openbook.errors import InputError
from openbook.stores.sql.log import ChunkRef, Position
from openbook.stores.sql.visible import Visible

_BATCH = 300  # the most that Chroma Cloud takes or gives in a call
_MOST_IN_A_FILTER = 10_000  # each is a variable of an SQLite statement there
_HNSW = {"space": "ip", "ef_construction": 200, "ef_search": 400}


class Chroma:
    def __init__(self, address: str, timeout: float) -> None:
        self._url, self._timeout = urlsplit(address), timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname or self._url.username:
            raise InputError("Write `vector_index` as chroma:http://HOST:PORT, and put a key in CHROMA_API_KEY.")
        self._has_quota = False

    @cached_property
    def _client(self) -> Any:
        is_secure = self._url.scheme == "https"
        api_key = os.environ.get("CHROMA_API_KEY")
        tenancy = {"tenant": os.environ.get("CHROMA_TENANT"), "database": os.environ.get("CHROMA_DATABASE")}
        client: Any = chromadb.HttpClient(
            f"{self._url.scheme}://{self._url.netloc}{self._url.path.rstrip('/')}",  # the only way to give it a path
            self._url.port or (443 if is_secure else 80),
            is_secure,
            {"X-Chroma-Token": api_key} if api_key else None,
            Settings(anonymized_telemetry=False),
            **{name: value for name, value in tenancy.items() if value},
        )
        client._server._session.timeout = self._timeout  # it has no setting for this, and would wait for ever
        return client

    def collections(self) -> list[str]:
        return [collection.name for collection in self._client.list_collections()]

    def create(self, collection: str, dimension: int) -> None:
        self._client.get_or_create_collection(collection, configuration={"hnsw": _HNSW}, embedding_function=None)

    def drop(self, collection: str) -> None:
        with suppress(NotFoundError):
            self._client.delete_collection(collection)

    def position(self, collection: str) -> Position | None:
        with suppress(NotFoundError):
            if encoded := (self._open(collection).metadata or {}).get("position"):
                return Position.decode(encoded)
        return None

    def set_position(self, collection: str, position: Position) -> None:
        self._open(collection).modify(metadata={"position": position.encode()})

    def put(self, collection: str, refs: Sequence[ChunkRef], vectors: Vectors) -> None:
        opened = self._open(collection)
        for at in range(0, len(refs), _BATCH):
            batch = refs[at : at + _BATCH]
            ids = [str(ref.chunk) for ref in batch]
            opened.upsert(ids, vectors[at : at + _BATCH], [ref._asdict() for ref in batch])

    def delete(self, collection: str, chunks: Sequence[int]) -> None:
        opened = self._open(collection)
        for at in range(0, len(chunks), _BATCH):
            opened.delete([str(chunk) for chunk in chunks[at : at + _BATCH]])

    def nearest(self, collection: str, query: Vectors, visible: Visible, limit: int) -> list[int]:
        opened = self._open(collection)
        filters: list[Any] = [{field: {"$in": ids}} for field, ids in visible.in_parts(_MOST_IN_A_FILTER)]
        return [chunk for where in filters or [None] for chunk in self._query(opened, query, where, limit)]

    def refs(self, collection: str) -> list[ChunkRef]:
        opened = self._open(collection)
        refs: list[ChunkRef] = []
        while page := opened.get(limit=_BATCH, offset=len(refs), include=["metadatas"])["metadatas"]:
            refs += [ChunkRef.from_fields(fields or {}) for fields in page]
        return refs

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def _query(self, opened: Any, query: Vectors, where: Any, limit: int) -> list[int]:
        """Ask for `limit` chunks, or for Chroma Cloud's most once the server has refused more."""
        limit = min(limit, _BATCH) if self._has_quota else limit
        try:
            return [int(chunk) for chunk in opened.query([query], n_results=limit, where=where, include=[])["ids"][0]]
        except Exception as error:  # the client raises plain Exception for an error that it doesn't know
            if limit <= _BATCH or "quota" not in repr(error).lower():
                raise
        self._has_quota = True
        return self._query(opened, query, where, limit)

    def _open(self, collection: str) -> Any:
        return self._client.get_collection(collection, embedding_function=None)
