"""A zip archive's members, with those of the archives inside it. Nothing is written to disk."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from openbook.connectors import Blob
from openbook.core.paths import joined, name_of, parent_of
from openbook.errors import EmptyFileError, ReadError, UnsupportedFileError
from openbook.formats import limits, slack_export, unread
from openbook.formats.dispatch import DEEPEST_FILE
from openbook.formats.file_types import HEAD_BYTES
from openbook.formats.options import ReadOptions

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError)
_ENTRY_START = b"PK\x01\x02"
_ENTRIES_A_MEMBER = 20  # an office file that is stored without compression shows its own
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.DS_Store$|Thumbs\.db$)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_PACKAGE_PARTS = ("[Content_Types].xml", "mimetype")
_AES = 99
# Documents do not pack this well, and a small file must not cost hours.
_MOST_EXPANSION, _HARMLESS_BYTES = 200, 20_000_000
_LONGEST_PATH = 1000


class _Member(NamedTuple):
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo


class ZipArchive:
    """Raises ReadError for an archive that is damaged, empty or past a limit, before any document is unpacked."""

    def __init__(self, data: bytes, options: ReadOptions) -> None:
        self._options = options
        self._members: dict[str, _Member | bytes | ReadError] = {}
        self._copies: dict[str, int] = {}
        self._slack_names: dict[str, dict[str, str]] = {}
        self._unpacked = self._count = 0
        self._most_unpacked = max(_MOST_EXPANSION * len(data), _HARMLESS_BYTES)
        limits.check(len(data) / limits.MEGABYTE, "max_file_mb", options)
        self._add_archive(self._opened(data), data, "", 1)
        if not self._members:
            raise EmptyFileError("is empty: it holds no files. Add some, or leave it out.")

    @property
    def paths(self) -> list[str]:
        """Each is unique, and has no part that leads out of the archive."""
        return list(self._members)

    def read(self, path: str) -> Blob:
        member = self._members.get(path)
        if member is None:
            raise EmptyFileError("is no longer in its archive.")
        if isinstance(member, ReadError):
            raise member
        if isinstance(member, bytes):
            return Blob(name_of(path), member)
        blob, root = Blob(name_of(path), self._unpack(member), _modified(member.entry)), parent_of(parent_of(path))
        if slack_export.DAY.fullmatch(blob.name) and joined(root, slack_export.CHANNELS) in self._members:
            return slack_export.as_day(blob, name_of(parent_of(path)), self._slack_names_in(root))
        return blob

    def _opened(self, data: bytes) -> zipfile.ZipFile:
        if not data.startswith(b"PK") and (reason := unread.by_content(data[:HEAD_BYTES])):
            raise UnsupportedFileError(reason)
        # The list of members is held whole, so one that is far too long is refused before that.
        limits.check_count(data.count(_ENTRY_START) // _ENTRIES_A_MEMBER, "members", self._options)
        try:
            try:
                return zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")  # macOS writes it, unmarked
            except UnicodeDecodeError:
                return zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise ReadError(f"is damaged, or is no zip archive ({error}). Download or export it again.") from error

    def _add_archive(self, archive: zipfile.ZipFile, data: bytes, folder: str, depth: int) -> None:
        if any(part in archive.NameToInfo for part in _PACKAGE_PARTS):  # an office file under the wrong name
            self._members[joined(folder, "document")] = data
            return
        limits.check(depth, "max_nesting", self._options)
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
        self._count += len(entries)
        self._unpacked += sum(entry.file_size for entry in entries)  # zipfile unpacks no more than is stated
        limits.check_count(self._count, "members", self._options)
        limits.check(self._unpacked / limits.MEGABYTE, "max_unpacked_mb", self._options)
        if self._unpacked > self._most_unpacked:
            raise ReadError(
                f"unpacks to over {_MOST_EXPANSION} times its size, whatever max_unpacked_mb is. Unpack it first."
            )
        for entry in entries:
            inside = _safe_path(entry.filename)
            if not _LITTER.search(inside):
                self._add_member(_Member(archive, entry), joined(folder, inside), depth)

    def _add_member(self, member: _Member, path: str, depth: int) -> None:
        if hidden := re.match(r"(?:[^/]*/)*?\.[^/]*", path):  # as in a folder, since they hold keys and settings
            self._members[hidden[0]] = EmptyFileError("is hidden")
            return
        path = self._unique(path)
        if stat.S_ISLNK(member.entry.external_attr >> 16):
            self._members[path] = EmptyFileError("is a link")
        elif not path.lower().endswith(".zip"):
            self._members[path] = member
        elif depth >= DEEPEST_FILE:
            self._members[path] = ReadError(f"lies inside {depth} archives, which max_nesting cannot raise. Unpack it.")
        else:
            try:
                data = self._unpack(member)
                inner = self._opened(data)
            except ReadError as error:
                self._members[path] = error
            else:
                self._add_archive(inner, data, path, depth + 1)

    def _unique(self, path: str) -> str:
        """A zip may have one name twice. The number goes before the extension, which says how to read the member."""
        stem, dot, extension = path.rpartition(".") if "." in name_of(path) else (path, "", "")
        unique = path
        while unique in self._copies:
            self._copies[path] += 1
            unique = f"{stem} ({self._copies[path]}){dot}{extension}"
        self._copies[unique] = 1
        return unique

    def _unpack(self, member: _Member) -> bytes:
        archive, entry = member
        limits.check(entry.file_size / limits.MEGABYTE, "max_file_mb", self._options)
        if entry.compress_type == _AES:
            raise ReadError("is locked with AES, which Openbook cannot remove. Unpack the archive first.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others have no bound on memory
            method = {9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard"}.get(
                entry.compress_type, "a rare method"
            )
            raise UnsupportedFileError(f"is compressed with {method}, which is not read. Unpack the archive first.")
        try:
            with archive.open(entry, pwd=(self._options.password or "").encode() or None) as stream:
                return stream.read(entry.file_size + 1)
        except _DAMAGE as error:
            raise ReadError(f"is damaged ({error}). Download or export the archive again.") from error
        except RuntimeError as error:
            raise ReadError("is locked. Give the archive's password, or unpack it first.") from error

    def _slack_names_in(self, root: str) -> dict[str, str]:
        if root not in self._slack_names:
            lists = (self._members.get(joined(root, name)) for name in slack_export.LISTS)
            names: dict[str, str] = {}
            for member in lists:
                with suppress(ReadError):  # the list's own document reports it
                    names |= slack_export.names_in(self._unpack(member)) if isinstance(member, _Member) else {}
            self._slack_names[root] = names
        return self._slack_names[root]


def _safe_path(name: str) -> str:
    name = unicodedata.normalize("NFC", _CONTROL.sub("_", name[-_LONGEST_PATH:]))
    parts = (part.strip() for part in re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name)))
    return "/".join(part for part in parts if part.strip(".")) or "unnamed"


def _modified(entry: zipfile.ZipInfo) -> datetime | None:
    """A zip states no time zone. Its earliest year is what a program writes that has no time to give."""
    try:
        return datetime(*entry.date_time, tzinfo=UTC) if entry.date_time[0] > 1980 else None
    except ValueError:
        return None
