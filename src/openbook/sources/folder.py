"""A folder or a file on this machine. It finds the files, and says why each of the others is left out."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from openbook.connectors import Blob, Change, Checkpoint, Item, Unreadable
from openbook.core.links import is_link
from openbook.core.listing import Folder, Listed, Skipped
from openbook.core.paths import id_part, is_under, joined, name_of, parent_of
from openbook.core.patterns import Patterns, matches
from openbook.errors import ReadError, SourceError
from openbook.sources.identity import identity_of

_SECOND_NS = 1_000_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS  # of a file system that keeps whole seconds
_FINE_TICK_NS = 20_000_000


class FolderConnector:
    """`load` reads a file within the limits. `own_folder` is the knowledge base's, which is never listed."""

    def __init__(self, root: Path, load: Callable[[str], Blob], own_folder: Path | None = None) -> None:
        self._root, self._load, self._own_folder = root, load, str(own_folder)
        self._walked: dict[str, tuple[str, str]] = {}
        """Each listed folder's location and identity."""

    def changes(self, cursor: str | None) -> Iterator[Change]:
        return (change for change in self.walk("", Patterns({})) if not isinstance(change, Folder | Skipped))

    def walk(self, inside: str, patterns: Patterns) -> Iterator[Listed]:
        """The walk starts at the root, where patterns that reach `inside` may be."""
        if self._root.is_file():
            yield Item(id_part(self._root.name), revision_of(self._root.stat()))
        else:
            ignored: dict[str, list[str]] = {}
            folders = [(str(self._root), "")]
            while folders:
                yield from self._list_folder(*folders.pop(), inside, patterns, ignored, folders)
        yield Checkpoint(None, is_full_listing=True)

    def fetch(self, item: Item) -> Blob:
        blob = self._load(str(self.locate(item.path)))
        # Its permissions were decided by where its folder was when it was listed.
        location, identity = self._walked.get(parent_of(item.path), ("", ""))
        if identity and identity != identity_of(location):
            raise ReadError("was moved while it was being read. Sync again.")
        return blob

    def locate(self, path: str) -> Path:
        """The file at a path as an id spells it, which need not be how the file system does."""
        if self._root.is_file():
            return self._root
        location = self._root / path
        if not path or os.path.lexists(location):
            return location
        folder = self.locate(parent_of(path))
        try:
            return next((file for file in folder.iterdir() if id_part(file.name) == name_of(path)), location)
        except OSError:
            return location

    def _list_folder(
        self,
        location: str,
        folder: str,
        inside: str,
        patterns: Patterns,
        ignored: dict[str, list[str]],
        to_walk: list[tuple[str, str]],
    ) -> Iterator[Listed]:
        """List one folder. Its .gitignore goes into `ignored`, and its subfolders into `to_walk`."""
        identity = identity_of(location)
        self._walked[folder] = location, identity
        yield Folder(folder, identity)
        try:
            with os.scandir(location) as found:
                entries = sorted(found, key=lambda entry: entry.name)
            if any(entry.name == ".gitignore" and entry.is_file() for entry in entries):
                ignored[folder] = Path(location, ".gitignore").read_text("utf-8-sig", "replace").splitlines()
        except OSError as error:
            if is_under(inside, folder):
                raise SourceError(f"{location} cannot be read ({error.strerror}). Check its permissions.") from error
            yield _unreadable(folder, error)
            return
        taken = set()
        for entry in entries:
            path = joined(folder, id_part(entry.name))
            if entry.path == self._own_folder or not (is_under(path, inside) or is_under(inside, path)):
                continue
            try:
                if reason := _why_skipped(entry) or _why_left_out(entry, path, patterns, ignored):
                    yield Skipped(path, reason)
                elif path in taken:
                    yield Unreadable(path, "is the name of two files, in two Unicode forms. Rename one.")
                elif entry.is_dir():
                    to_walk.append((entry.path, path))
                else:
                    yield Item(path, revision_of(Path(entry.path).stat()))
                taken.add(path)
            except OSError as error:
                yield _unreadable(path, error)


def revision_of(status: os.stat_result) -> str:
    """What changes when a file does.

    It is empty for a file so fresh that a second save could still get the same time. That one is read again.
    """
    tick_ns = _COARSE_TICK_NS if status.st_mtime_ns % _SECOND_NS == 0 else _FINE_TICK_NS
    if 0 <= time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < tick_ns:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _why_skipped(entry: os.DirEntry[str]) -> str | None:
    on_windows = entry.stat(follow_symlinks=False) if os.name == "nt" else None
    if entry.name.startswith(".") or getattr(on_windows, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:
        return "is hidden"
    if is_link(entry):  # its target may be outside the folder, or under another rule
        return "is a link. Sync what it points to"
    return None if entry.is_file() or entry.is_dir() else "is not a regular file"


def _why_left_out(entry: os.DirEntry[str], path: str, patterns: Patterns, ignored: dict[str, list[str]]) -> str | None:
    if ignored and matches(ignored, path, is_folder=entry.is_dir()):
        return "is listed in .gitignore"
    return patterns.why_left_out(path, is_folder=entry.is_dir())


def _unreadable(path: str, error: OSError) -> Unreadable:
    reason = f"cannot be read ({error.strerror}), so what was indexed from it is kept. Check its permissions."
    return Unreadable(path, reason)
