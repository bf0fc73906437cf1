"""What the built-in connectors tell the sync engine beyond what `openbook.connectors` has. None of it is public."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, runtime_checkable

from openbook.connectors import Blob, Change, Connector, Item
from openbook.core.patterns import Patterns
from openbook.types import Document


@dataclass(frozen=True)
class Folder:
    """A folder that a walk went through."""

    path: str
    identity: str
    """What it keeps when it is renamed, and no other folder ever has. Empty if the file system has no such thing."""


@dataclass(frozen=True)
class Skipped:
    """A file or folder that is not to be indexed. What was indexed from it is removed."""

    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class DocumentItem(Item):
    """An item that comes with its content, since an iterable gives each only once."""

    document: Document


@dataclass(frozen=True)
class FileBlob(Blob):
    """A blob that is also a file on this machine, where a user's own parser may look for its neighbours."""

    path: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class SlackDayBlob(Blob):
    """A day of a Slack channel, with what the export's other files say about it."""

    channel: str = field(default="", kw_only=True)
    names: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """Of users and channels, by id."""


Listed: TypeAlias = Change | Folder | Skipped


@runtime_checkable
class Walker(Connector, Protocol):
    """A connector that can list a part of its source, and stay out of the folders that are left out."""

    def walk(self, inside: str, patterns: Patterns) -> Iterator[Listed]:
        """List all that is at or under a path, and the folders above it. It ends with a full listing's checkpoint."""
