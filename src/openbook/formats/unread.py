"""The files that are left alone, and why."""

import re


def not_read(kind: str, export_as: str = "PDF") -> str:
    """The reason for a format that is known, and has no parser."""
    return f"is {kind}, which Openbook does not read. Export it as {export_as}."


_RECORDING = "is audio or video. Save a transcript beside it."
_PICTURE = "is a kind of picture that Openbook does not read. If it holds text, export it as PDF or PNG."
_ARCHIVE = "is an archive of a kind that Openbook does not read. Unpack it, or pack it as a zip."
_MAIL_STORE = not_read("an Outlook data file", "mbox, or as .msg files")
_DATABASE = not_read("a database or a data set", "CSV")
_ONENOTE, _WORDPERFECT = not_read("a OneNote notebook"), not_read("a WordPerfect document")
_BOOK = not_read("a Kindle or DjVu book", "PDF or EPUB")
_EXTENSIONS = {
    _RECORDING: (
        "3gp aac aif aiff amr avi flac flv m4a m4v mid midi mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus wav webm wma wmv"
    ),
    _PICTURE: "arw cr2 cr3 dng emf eps heic heif icns ico nef orf ps psd raf svg svgz wmf xcf",
    _ARCHIVE: "7z bz2 cab dmg gz iso lz4 rar tar tbz2 tgz txz vhd vhdx vmdk xz zst",
    "is a program or a part of one, not a document.": (
        "a apk class deb dll dylib eot exe jar lib msi o otf pyc pyd pyo rpm so ttc ttf war wasm whl woff woff2"
    ),
    "is a lock or swap file, not a document.": "laccdb lck ldb lock swo swp",
    _MAIL_STORE: "olm ost pst",
    _DATABASE: "accdb dbf dta mdb parquet sas7bdat sav sqlite sqlite3",
    _ONENOTE: "one onepkg onetoc2",
    _WORDPERFECT: "wpd",
    _BOOK: "azw azw3 djvu mobi",
    not_read("a Pages or Numbers file", "DOCX or XLSX"): "numbers pages",
    not_read("a Visio drawing"): "vsd vsdx",
    not_read("an XPS document"): "oxps xps",
    not_read("a Project, InDesign or AutoCAD file"): "dwg indd mpp",
}
# These are often found under the extension of a format that is read, and would be called damaged.
_SIGNATURES = {
    _ARCHIVE: rb"Rar!\x1a\x07|7z\xbc\xaf\x27\x1c|\x1f\x8b\x08|\xfd7zXZ\0|BZh\d1AY&SY|\x28\xb5\x2f\xfd"
    rb"|.{257}ustar(\0|  \0)",
    _PICTURE: rb"\0\0\0.ftyp(hei[cxms]|hev[cx])|8BPS\0\x01|%!PS-Adobe",
    _RECORDING: rb"\0\0\0.ftyp(isom|mp4|qt  |M4[AV])|RIFF....(WAVE|AVI )|OggS\0|\x1a\x45\xdf\xa3",
    _MAIL_STORE: rb"!BDN....SM",
    _DATABASE: rb"SQLite format 3\0|\0\x01\0\0Standard (Jet|ACE) DB|PAR1\x15",
    _ONENOTE: rb"\xe4\x52\x5c\x7b\x8c\xd8",
    _WORDPERFECT: rb"\xffWPC",
    _BOOK: rb"AT&TFORM|.{60}BOOKMOBI",
    not_read("Outlook's winmail.dat", "a .msg file"): rb"\x78\x9f\x3e\x22",
}
_SECRET = "may hold a key, a certificate or passwords, so it is not indexed."
_SECRET_EXTENSIONS = "cer crt csr der env gpg jks kdbx key keystore p12 p7b p8 pem pfx pgp ppk"
_REASONS = {extension: reason for reason, names in _EXTENSIONS.items() for extension in names.split()}
_REASONS |= dict.fromkeys(_SECRET_EXTENSIONS.split(), _SECRET)

_SECRET_NAME = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)(_[\w-]+)?(\.pub)?|\.env(\..+)?|\.(netrc|pgpass|htpasswd|npmrc|pypirc|git-credentials)"
)
_SECRET_START = re.compile(
    rb"(\xef\xbb\xbf)?\s*+((Bag Attributes.*)?-----BEGIN [A-Z\d ]*(KEY|CERTIFICATE)|PuTTY-User-Key-File"
    rb'|\{.*"private_key"\s*:\s*"-----BEGIN)',
    re.DOTALL,
)


def by_name(name: str, extension: str) -> str | None:
    """Why a file of this name and lower-case extension is not read, in words that follow its name."""
    if name.startswith(("~$", ".~lock.")):
        return "is a lock file that an office program keeps beside an open document."
    return _SECRET if _SECRET_NAME.fullmatch(name) else _REASONS.get(extension)


def by_content(head: bytes) -> str | None:
    """Why a file that starts with these bytes is not read, or None if it may be."""
    if _SECRET_START.match(head):
        return _SECRET
    return next((reason for reason, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)
