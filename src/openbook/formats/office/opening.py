"""Tells which office format some bytes are in, and unlocks them."""

import io
from dataclasses import dataclass

import anydoc
import olefile

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import limits
from openbook.formats.office.package import Package
from openbook.formats.office.refusals import cannot_unlock, damaged
from openbook.formats.options import ReadOptions
from openbook.formats.unread import not_read

_ZIP_START = b"PK"
_OLE_START = b"\xd0\xcf\x11\xe0"

_BY_STREAM: dict[str, anydoc.Format] = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xlsx",
    "Book": "xlsx",
}
_BY_MEDIA_TYPE: dict[bytes, anydoc.Format] = {
    b"opendocument.text": "odt",
    b"opendocument.presentation": "odp",
    b"opendocument.spreadsheet": "ods",
    b"epub+zip": "epub",
}
_BY_FOLDER: dict[str, anydoc.Format] = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_UNREAD_BY_STREAM = {"VisioDocument": "a Visio drawing", "Quill": "a Publisher file", "FileHeader": "a Hangul file"}
_UNREAD_BY_PART = {
    "visio/document.xml": "a Visio drawing",
    "Index/Document.iwa": "a Pages, Numbers or Keynote file",
    **dict.fromkeys(("FixedDocumentSequence.fdseq", "FixedDocSeq.fdseq"), "an XPS document"),
}
_EXCEL_DEFAULT_PASSWORD = "VelvetSweatshop"  # Excel tries it without asking, so such a file does not look locked


@dataclass(frozen=True)
class OfficeFile:
    format: anydoc.Format
    """As anydoc names it: "xlsx" stands for XLS and XLSB too."""
    data: bytes
    options: ReadOptions
    package: Package | None = None

    @property
    def zip(self) -> Package:
        """The package of a file whose format always has one."""
        assert self.package
        return self.package


def open_file(data: bytes, options: ReadOptions) -> OfficeFile:
    """Find the format of these bytes, after unlocking them with the password in `options` if they are locked."""
    if data.startswith(_OLE_START):
        data = _unlocked(data, options.password)
    if data.startswith(_OLE_START):
        return OfficeFile(_legacy_format(data), data, options)
    if data.startswith(_ZIP_START):
        package = Package(data, options)
        return OfficeFile(_package_format(package, data), data, options, package)
    if (start := data.find(b"{\\rtf", 0, 64)) >= 0:
        return OfficeFile("rtf", data[start:], options)
    raise damaged("it does not start as an office file does")


def is_outlook_message(data: bytes) -> bool:
    return data.startswith(_OLE_START) and bool(_ole(data).exists("__properties_version1.0"))


def _ole(data: bytes) -> olefile.OleFileIO:
    try:
        return olefile.OleFileIO(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise damaged(error) from error


def _legacy_format(data: bytes) -> anydoc.Format:
    streams = _ole(data)
    for stream, format in _BY_STREAM.items():
        if streams.exists(stream):
            return format
    if streams.exists("EncryptedPackage"):
        raise cannot_unlock()
    for stream, kind in _UNREAD_BY_STREAM.items():
        if streams.exists(stream):
            raise UnsupportedFileError(not_read(kind))
    raise UnsupportedFileError("is not a Word, Excel or PowerPoint file. Export it as PDF or text, or leave it out.")


def _package_format(package: Package, data: bytes) -> anydoc.Format:
    if any(entry.flag_bits & 1 for entry in package.entries):
        raise UnsupportedFileError("is an archive with a password. Unpack it, and index the files in it.")
    format = None
    if any(part in package for part in ("mimetype", "[Content_Types].xml", "content.xml", "META-INF/container.xml")):
        limits.check(package.unpacked_size / limits.MEGABYTE, "max_unpacked_mb", package.options)
        media_type = package.read("mimetype", 200) if "mimetype" in package else b""
        if b"opendocument.graphics" in media_type:
            raise UnsupportedFileError(not_read("an OpenDocument drawing"))
        stated = next((format for name, format in _BY_MEDIA_TYPE.items() if name in media_type), None)
        format = stated or _BY_FOLDER.get(package.main_part.partition("/")[0]) or anydoc.format_from_bytes(data)
    if format is None:
        kind = next((kind for part, kind in _UNREAD_BY_PART.items() if part in package), None)
        raise UnsupportedFileError(
            not_read(kind) if kind else "is an archive, not a document. Give it the extension .zip."
        )
    if _is_encrypted(package):
        raise cannot_unlock()
    return format


def _is_encrypted(package: Package) -> bool:
    for reference in package.find("META-INF/encryption.xml", "CipherReference"):
        if reference.get("URI", "").lower().endswith(("html", "htm")):  # many books scramble only their fonts
            return True
    return next(package.find("META-INF/manifest.xml", "encryption-data"), None) is not None


def _unlocked(data: bytes, password: str | None) -> bytes:
    import msoffcrypto  # slow to load, and only OLE files can be locked
    from msoffcrypto.exceptions import InvalidKeyError

    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(data))
        if not file.is_encrypted():
            return data
    except Exception:  # it knows fewer kinds of file than the parsers do, and they will say what is wrong
        return data
    checks = {"verify_password": True} if file.format == "ooxml" else {}  # the older formats always check
    for attempt in filter(None, (password, _EXCEL_DEFAULT_PASSWORD)):
        plain = io.BytesIO()
        try:
            file.load_key(password=attempt, **checks)
            file.decrypt(plain)
        except InvalidKeyError:
            continue
        except Exception as error:  # a cipher that it lacks, or damage
            raise cannot_unlock() from error
        return plain.getvalue()
    if password:
        raise ReadError("is locked, and the password is wrong. Give the right one.")
    raise ReadError("is locked. Give its password, or save a copy that has none.")
