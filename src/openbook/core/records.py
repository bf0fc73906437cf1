"""What the stages and the stores hand each other. None of it is public."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from openbook.connectors import Item
from openbook.core.filters import Filter
from openbook.core.paths import joined, path_from
from openbook.types import Metadata

Vectors: TypeAlias = NDArray[np.float32]
SourceKind: TypeAlias = Literal["folder", "file", "iterable", "remote", "connector"]
Origin: TypeAlias = Literal["given", "configured", "kept", "guessed", "vacated"]
OCR_COMES_LATER = "OCR comes with the vectors: `openbook index` finishes both."
"""Ends what a parser says of a scan that it was told to leave."""
NOBODY = "(nobody)"
"""The group that no caller is in. It stands for an `allow` that admits nobody, as the empty list admits everyone."""


@dataclass(frozen=True)
class Space:
    """Everything that decides which vector a text gets. Vectors of two spaces cannot be compared."""

    name: str
    revision: str = ""
    pooling: str = ""
    query_prefix: str = ""
    passage_prefix: str = ""
    dimension: int = 0

    @property
    def model_revision(self) -> str:
        return self.revision.partition("+")[0]

    @property
    def steps(self) -> list[str]:
        """What a local embedder does besides pooling. Each follows the model's revision, as in `REVISION+lowercase`."""
        return self.revision.split("+")[1:]


@dataclass(frozen=True)
class Recipe:
    """How stored text becomes chunks and vectors."""

    space: Space
    chunk_tokens: int
    chunk_overlap: int
    unrelated_cosine: float = field(default=0.0, compare=False)
    """The cosine of texts that share nothing, which is near 0 for some embedders and near 0.75 for others."""


@dataclass(frozen=True)
class Generation:
    """One complete set of chunks, vectors and derived indexes. `reindex` builds a second and switches to it."""

    id: int
    recipe: Recipe


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    shown_start: int
    shown_end: int
    """A hit shows this wider range, so that a list too long for one chunk still comes back whole."""
    heading: str
    table_header: str
    context: str
    """The title, heading path and table header that the embedder reads before the text."""
    vector_key: bytes
    """A digest of the space and of what the embedder reads, so that no text is embedded twice.

    It is empty in a knowledge base that has no embedder.
    """


@dataclass(frozen=True)
class Hit:
    """A stored chunk with its text and its document's fields."""

    id: int
    ordinal: int
    """Its position among the document's chunks."""
    chunk: Chunk
    text: str
    doc_id: str
    title: str
    metadata: Metadata
    pages: list[int]
    is_pending: bool


@dataclass(frozen=True)
class Digest:
    """What a document's chunks depend on. The text has its own, so that a moved file is known under another title."""

    text: str
    title_and_pages: str

    @classmethod
    def from_stored(cls, stored: str) -> Digest:
        text, _, title_and_pages = stored.partition(" ")
        return cls(text, title_and_pages)

    @property
    def stored(self) -> str:
        """The one string that a store keeps."""
        return f"{self.text} {self.title_and_pages}"


class OriginalRef(NamedTuple):
    """The name of the file that a document was read from, and a digest of its bytes. Format 1 recorded neither."""

    name: str
    digest: str


@dataclass(frozen=True)
class Entry:
    """What is stored about a document, apart from its text and chunks."""

    id: str
    source: str | None
    digest: str
    """The stored form of its `Digest`: equal digests give equal chunks."""
    fingerprint: str
    """Its parser's version and its revision. An item whose fingerprint holds is not fetched again."""
    own_allow: list[str] | None
    own_metadata: Metadata
    allow: list[str]
    metadata: Metadata
    """`allow` and `metadata` are in force: the document's own, combined with its source's rules."""
    item: Item | None = None
    """As its connector last listed it. Folders and iterables, which are always listed whole, keep none."""
    original: OriginalRef | None = None
    uploader: str | None = None


class BriefEntry(NamedTuple):
    """The part of an `Entry` that tells whether its item has changed. A sync holds one for each document."""

    id: str
    digest: str
    fingerprint: str
    item: Item | None
    lacks_original: bool
    """Whether it was read from a file of which no copy is kept."""


class CatalogRow(NamedTuple):
    """What a list of documents shows of one."""

    id: str
    title: str
    source: str | None
    uploader: str | None
    stored: str | None
    """When its text was stored. Format 1 did not record that."""
    original_name: str | None
    """None if it was never a file. An upload's name has the folders that it was sent in."""
    digest: str
    allow: list[str]


@dataclass(frozen=True)
class Rule:
    """What holds for one path of a source. None leaves the matter to the paths above."""

    allow: list[str] | None = None
    metadata: Metadata | None = None
    include: list[str] | None = None
    exclude: list[str] | None = None
    origin: Origin = "given"
    """Where `allow` came from: a call; openbook.toml; a restricted place that the path was moved from; one that it may
    have been moved from; or a folder that has been moved away from this path.
    """

    @property
    def only_narrows(self) -> bool:
        """Whether it may be about other files than those at its path, and so must let nobody new in."""
        return self.origin in ("guessed", "vacated")


@dataclass(frozen=True)
class Source:
    name: str
    kind: SourceKind
    address: str = ""
    """A path or a URL. An iterable, or a connector that a program handed in, has none."""
    base_url: str = ""
    last_sync: str | None = None
    error: str | None = None
    """What stopped its last sync."""

    @property
    def is_local(self) -> bool:
        return self.kind in ("folder", "file")

    @property
    def has_paths(self) -> bool:
        """Whether its documents' ids are its name and a path."""
        return self.kind not in ("file", "iterable")

    def id_of(self, path: str) -> str:
        """The id of what its connector lists at this path."""
        if self.kind == "file":  # it lists its own name, and if it is an archive, paths under that
            return joined(self.name, path.partition("/")[2])
        return path if self.kind == "iterable" else joined(self.name, path)

    def path_of(self, doc_id: str) -> str:
        """The path whose rules hold for one of its documents."""
        return "" if self.kind == "iterable" else path_from(self.name, doc_id)


@dataclass(frozen=True)
class Failure:
    """Something in a source that its last sync left out."""

    id: str
    outcome: Literal["failed", "skipped"]
    reason: str
    fingerprint: str = ""
    """Of a file that was read in vain, so that it need not be read again."""
    item: Item | None = None


class KnownFolder(NamedTuple):
    """Where a folder was last seen. If it has left its source, it has the rules that it had, by path inside it."""

    source: str
    identity: str
    path: str
    left_with: dict[str, Rule] | None = None


@dataclass(frozen=True)
class Scope:
    """The documents that a call may touch. `groups=None` is the owner, who sees all."""

    groups: tuple[str, ...] | None = None
    where: Filter | None = None

    def admits(self, allow: list[str]) -> bool:
        return self.groups is None or not allow or not (set(allow) - {NOBODY}).isdisjoint(self.groups)


EVERYTHING = Scope()


class Actor(NamedTuple):
    """Who makes a change: their name for the record, and the groups that bound what they may touch."""

    name: str | None
    groups: tuple[str, ...] | None


OWNER = Actor(None, None)


@dataclass(frozen=True)
class ApiKey:
    """What the holder of a key may see and do."""

    name: str
    groups: list[str]
    write: bool
    admin: bool
    delegate: bool
    created: str


@dataclass(frozen=True)
class Counts:
    documents: int = 0
    chunks: int = 0
    pending: int = 0


@dataclass(frozen=True)
class ReaderAnswer:
    """A reader's answer within a text."""

    start: int
    end: int
    margin: float
    """The log-odds that the text has an answer, against "no answer"."""


class Inference(NamedTuple):
    """How likely a text is to bear a claim out, and to contradict it."""

    entailed: float
    contradicted: float


@dataclass(frozen=True)
class CutShort:
    """Ends the stream of a reply that reached its length limit."""

    is_worth_repeating: bool = False
    """Whether hidden reasoning took the room, and the same call would now get more."""
