"""What the stages need from models, file readers and stores. A user's own object may stand in for any model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

from openbook.connectors import Blob, Group
from openbook.core.activity import Activity
from openbook.core.records import (
    ApiKey,
    BriefEntry,
    CatalogRow,
    Chunk,
    Counts,
    CutShort,
    Entry,
    Failure,
    Generation,
    Hit,
    KnownFolder,
    ReaderAnswer,
    Recipe,
    Rule,
    Scope,
    Source,
    Space,
    Vectors,
)
from openbook.errors import ReadError
from openbook.types import Document, IndexStatus, Message, Usage

T = TypeVar("T")
R = TypeVar("R")
Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with a task's name, how much of it is done, and its total where that is known."""


class Embedder(Protocol):
    @property
    def space(self) -> Space: ...

    @property
    def window(self) -> int:
        """How many tokens of a passage it takes, after its prefix and special tokens."""

    def count_tokens(self, texts: Sequence[str]) -> list[int]: ...

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""

    def embed_query(self, text: str) -> Vectors: ...


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log-odds that it is relevant."""


def is_local(reranker: Reranker) -> bool:
    """Whether it runs here, where each token costs time. A hosted one costs by the call."""
    return getattr(reranker, "is_local", False)


class Reader(Protocol):
    def read(self, question: str, texts: Sequence[str]) -> list[ReaderAnswer]:
        """The likeliest answer in each text."""


@runtime_checkable
class Judge(Protocol):
    """A reader may also be a judge."""

    def judge(self, prompts: Sequence[str]) -> list[float]:
        """For each prompt, the log-odds that the reply is yes rather than no."""


class Verifier(Protocol):
    def infer(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[float, float]]:
        """For each text and claim, the probabilities that the text entails the claim, and that it contradicts it."""


class LLM(Protocol):
    def stream(self, messages: Sequence[Message], *, max_tokens: int) -> Iterator[str | Usage | CutShort]:
        """The reply in pieces, then what it used, and whether it reached `max_tokens`.

        An LLM may also have `context_window`: how many tokens its prompt and reply may take together, or None.
        """


class Archive(Protocol):
    @property
    def paths(self) -> list[str]:
        """Its members, by unique paths that stay inside it."""

    def read(self, path: str) -> Blob:
        """One member, or a `ReadError` that concerns it alone. It may be called on several threads."""


class FileParser(Protocol):
    def version(self, name: str) -> str | None:
        """The version of the parser for this file name, or None if there is none."""

    def load(self, path: str) -> Blob:
        """A file's bytes. One that is too large, or whose start shows that no parser takes it, is a `ReadError`."""

    def is_archive(self, name: str) -> bool:
        """Whether a file of this name holds other files, each of which is a document."""

    def open_archive(self, blob: Blob) -> Archive:
        """Lists an archive. One that is damaged or past a limit is a `ReadError`."""

    @property
    def width(self) -> int:
        """How many blobs it takes to keep it busy."""

    def started(self) -> AbstractContextManager[Callable[[Blob], Document | ReadError]]:
        """A function that parses a blob in another process. It may be called on several threads."""


class Cluster(Protocol):
    @property
    def width(self) -> int:
        """How many tasks it runs at once."""

    def map(self, work: Callable[[Embedder, T], R], embedder: Callable[[], Embedder], items: Sequence[T]) -> list[R]:
        """Each item's result, from a worker that makes its own embedder."""


class Snapshot(Protocol):
    """The database as of one commit."""

    def generation(self) -> Generation | None: ...

    def next_generation(self) -> Generation | None:
        """The one that a `reindex` is building."""

    def revision(self) -> str:
        """What changes when any document, its vectors or its audience does. A restored backup has its own."""

    def audiences(self, groups: Sequence[str]) -> list[int]:
        """The `allow` lists that admit one of these groups, by id. Callers with the same ones see the same."""

    def tuned_settings(self) -> dict[str, Any]: ...

    def sources(self) -> dict[str, Source]: ...

    def cursor(self, source: str) -> str | None: ...

    def rules(self, source: str, paths: Collection[str] | None = None) -> dict[str, Rule]:
        """A source's rules by path: all of them, or those at these paths."""

    def failures(self, source: str) -> list[Failure]: ...

    def folders(self, source: str) -> dict[str, str]:
        """The identity of each folder that was in the source at its last sync, by path."""

    def folders_with(self, identities: Collection[str]) -> list[KnownFolder]:
        """Where these folders were seen, in any source."""

    def group_names(self, source: str) -> list[str]: ...

    def memberships(self, names: Collection[str]) -> set[str]:
        """These users and groups, and every stored group that they put a caller in."""

    def counts(self, scope: Scope) -> Counts: ...

    def ids(self, scope: Scope) -> list[str]: ...

    def listing(self, scope: Scope, contains: str, offset: int, limit: int) -> tuple[list[Document], int]:
        """A page of documents without their text, and how many there are on all pages."""

    def catalog(self, scope: Scope) -> list[CatalogRow]:
        """Every document in scope, in order of id."""

    def keys(self) -> dict[str, ApiKey]:
        """By the digest of their secrets."""

    def key(self, digest: str) -> ApiKey | None: ...

    def has_had_keys(self) -> bool: ...

    def document(self, doc_id: str, scope: Scope) -> Document | None: ...

    def text(self, doc_id: str, start: int, end: int) -> str: ...

    def entry(self, doc_id: str) -> Entry | None: ...

    def entries(self, source: str | None, under: str = "") -> list[Entry]:
        """Those of a source, or of none, whose id is `under` or lies in it."""

    def brief_entries(self, source: str, under: str = "") -> list[BriefEntry]:
        """The same, in a third of the memory."""

    def count_entries(self, source: str) -> int: ...

    def original(self, digest: str) -> bytes | None:
        """The file of this digest, if it is kept."""

    def chunks(self, doc_id: str) -> list[Chunk]: ...

    def hits(self, chunk_ids: Sequence[int], scope: Scope) -> list[Hit]:
        """Those of the chunks that still exist and are in scope."""

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Vectors]: ...

    def pending(self, generation: int, scope: Scope, limit: int) -> list[Hit]:
        """Chunks that have no vector yet."""

    def count_pending(self, generation: int, scope: Scope) -> int: ...

    def unstaged_ids(self, generation: int) -> list[str]:
        """Documents that have yet to be chunked for the next generation."""


class Searcher(Snapshot, Protocol):
    """A snapshot with its derived indexes. Searches give chunk ids and scores, best first, from within the scope."""

    def search_keywords(self, query: str, scope: Scope, limit: int) -> dict[int, float]: ...

    def search_names(self, name: str, scope: Scope, limit: int) -> dict[int, float]:
        """The first chunks of the documents whose title, path or opening has every word of the name."""

    def search_definitions(self, query: str, scope: Scope, limit: int) -> dict[int, float]:
        """The chunks that define an abbreviation, up to `limit` for each short or long form in the query."""

    def hits_in_range(self, doc_id: str, start: int, end: int, scope: Scope) -> list[Hit]:
        """The chunks that overlap a range of a document, in order."""

    def idf(self, stems: Sequence[str]) -> dict[str, float]:
        """Each stem's inverse document frequency."""

    def search_vectors(self, query: Vectors, scope: Scope, limit: int) -> dict[int, float]: ...


class Transaction(Snapshot, Protocol):
    """Changes that land together or not at all."""

    def put_document(self, entry: Entry, document: Document, chunks: Sequence[Chunk]) -> None: ...

    def put_entry(self, entry: Entry) -> None:
        """Change a document's permissions, metadata or fingerprint, and keep its text and vectors."""

    def remove_document(self, doc_id: str) -> None: ...

    def put_vectors(self, vectors: Mapping[bytes, Vectors]) -> None: ...

    def tidy(self) -> bool:
        """Delete a batch of what is no longer used, and return whether there may be more. It ends a run of writes."""

    def put_source(self, source: Source) -> None: ...

    def remove_source(self, name: str) -> None:
        """Remove all that is stored about a source, but not its documents."""

    def put_cursor(self, source: str, cursor: str | None) -> None: ...

    def put_rules(self, source: str, rules: Mapping[str, Rule | None]) -> None:
        """Replace the rules at these paths. None removes one."""

    def put_failure(self, source: str, failure: Failure) -> None: ...

    def remove_failure(self, source: str, doc_id: str) -> None: ...

    def put_folders(self, source: str, folders: Iterable[KnownFolder], forgotten: Collection[str]) -> None:
        """Record where these folders are, and forget those of these identities."""

    def put_group(self, source: str, group: Group, *, only_narrows: bool = False) -> None:
        """Replace a group's members. With `only_narrows`, one that is stored already admits nobody new."""

    def remove_group(self, source: str, name: str) -> None: ...

    def put_original(self, digest: str, data: bytes) -> None:
        """Keep a file for as long as a document has its digest."""

    def put_tuned_settings(self, settings: dict[str, Any]) -> None: ...

    def put_key(self, digest: str, api_key: ApiKey) -> None: ...

    def remove_key(self, digest: str) -> None: ...

    def begin_generation(self, recipe: Recipe) -> Generation:
        """Start the next generation, in place of any that was left unfinished."""

    def stage_chunks(self, generation: int, doc_id: str, chunks: Iterable[Chunk]) -> None: ...

    def switch_generation(self, generation: int) -> None: ...


class Store(Protocol):
    @property
    def location(self) -> str:
        """Where it is, fit to be shown."""

    @property
    def folder(self) -> Path | None:
        """The folder that holds its files, which a sync must not read."""

    def exists(self) -> bool: ...

    def read(self) -> AbstractContextManager[Snapshot]: ...

    def search(self) -> AbstractContextManager[Searcher]: ...

    def write(self) -> AbstractContextManager[Transaction]:
        """The first write creates the store."""

    def activity(self, *, writes: bool = False) -> AbstractContextManager[Activity]:
        """A transaction on what the server's users do. It never waits for `write`."""

    def tidy(self) -> None:
        """Delete all that is no longer used, in transactions that keep no other writer waiting for long."""

    def check(self, *, rebuild: bool) -> list[str]:
        """Compare the derived indexes with the database, and say what had to be repaired."""

    def compact(self) -> None:
        """Take removed text out of the files, and give its space back."""

    def copy_from(self, source: Store, progress: Progress) -> None:
        """Fill this empty store with one commit of another."""

    def vector_index_status(self) -> IndexStatus | None: ...

    def close(self) -> None: ...
