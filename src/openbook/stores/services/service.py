"""What a vector database must do. Any exception counts as an outage."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

from openbook.core.records import Vectors
from openbook.stores.sql.log import ChunkRef, Position
from openbook.stores.sql.visible import Visible


class CollectionLimitError(Exception):
    """The service allows no more collections."""


class VectorService(Protocol):
    """An adapter for a vector database, safe to share between threads.

    It is made as `Service(address, timeout)`, which connects to nothing yet.
    A collection's name is letters, digits and underscores, and starts with "Openbook_".
    """

    def collections(self) -> list[str]: ...

    def create(self, collection: str, dimension: int) -> None:
        """Create an empty collection, for cosine or dot product. One that exists is left as it is.

        Raise `CollectionLimitError` if there is no room for it.
        """

    def drop(self, collection: str) -> None:
        """Delete a collection. One that is missing is no error."""

    def position(self, collection: str) -> Position | None:
        """What `set_position` last stored, or None if the collection or its position is missing."""

    def set_position(self, collection: str, position: Position) -> None:
        """Record how far it has followed the log. Searches should then see what was put and deleted before."""

    def put(self, collection: str, refs: Sequence[ChunkRef], vectors: Vectors) -> None:
        """Store vectors by `ref.chunk`, replacing any that are there. There may be thousands."""

    def delete(self, collection: str, chunks: Sequence[int]) -> None: ...

    def nearest(self, collection: str, query: Vectors, visible: Visible, limit: int) -> list[int]:
        """The nearest chunks within `visible`, which gives at most one list. That is never empty, and may be long."""

    def refs(self, collection: str) -> list[ChunkRef]:
        """List all that a collection holds."""

    def close(self) -> None: ...


NamedService: TypeAlias = tuple[str, VectorService]
"""The `vector_index` setting, and its adapter."""
