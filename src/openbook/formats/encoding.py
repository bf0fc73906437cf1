"""Turns bytes into text."""

import codecs
import re
from contextlib import suppress

from openbook.errors import UnsupportedFileError

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_CJK_TEXT = re.compile(r"(?=[^\n。]*[\n。])[\s -~\u2000-\u9fff\uac00-\ud7af\uff00-\uffef]{8,}")
_SAMPLE = 65_536


def decode(data: bytes, declared: str | None = None) -> tuple[str, list[str]]:
    """The text with `\\n` line ends, and warnings. `declared` is the encoding that the file itself names."""
    encoding = _encoding(data, declared)
    warnings = []
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding, errors="replace")
        warnings.append(f"Some bytes are not valid {encoding}, and were read as \ufffd. Save the file as UTF-8.")
    text = text.rstrip("\0\x1a")  # padding, and the end-of-file mark of DOS
    if _is_mostly_control(text):
        raise _binary()
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n"), warnings


def looks_binary(head: bytes) -> bool:
    """Whether these first bytes are text in no encoding at all."""
    if head.startswith(tuple(mark for mark, _ in _MARKS)) or _unmarked_cjk(head):
        return False
    text = head.decode(_unmarked_utf16(head) or "latin-1", errors="replace").rstrip("\0\x1a")
    return not text or _is_mostly_control(text)


def _is_mostly_control(text: str) -> bool:
    return len(_CONTROL.findall(text, 0, _SAMPLE)) > 1 + min(len(text), _SAMPLE) // 50


def _encoding(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 of Latin or Cyrillic text is valid UTF-8 too, so its zero bytes are looked for first.
    if wide := _unmarked_utf16(data):
        return wide
    if _is_utf8(data):
        return "utf-8"
    if declared:
        with suppress(LookupError, ValueError):
            data.decode(declared)
            return declared

    import chardet  # slow to load, and few files get this far

    eras = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME
    if detected := chardet.detect(data, encoding_era=eras, prefer_superset=True, compat_names=False)["encoding"]:
        return detected
    if wide := _unmarked_cjk(data):
        return wide
    raise _binary()


def _unmarked_cjk(data: bytes) -> str | None:
    """Chinese and Japanese in UTF-16 have too few zero bytes to be told by them."""
    for encoding in ("utf-16-le", "utf-16-be"):
        if _CJK_TEXT.fullmatch(data[:_SAMPLE].decode(encoding, errors="replace")):
            return encoding
    return None


def _unmarked_utf16(data: bytes) -> str | None:
    """Spaces, digits and line ends put a zero in one half of a pair of bytes, always the same half."""
    sample = data[:_SAMPLE].rstrip(b"\0")
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) // 40, 4 * min(even, odd), 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _is_utf8(data: bytes) -> bool:
    """A few stray bytes among many good sequences are damage, and another encoding would garble the rest."""
    if data.isascii():
        return True
    text = data.decode("utf-8", errors="replace")
    invalid = text.count("\ufffd") - data.count("\ufffd".encode())
    return not invalid or len(text) - len(text.encode("ascii", errors="ignore")) > 10 * invalid


def _binary() -> UnsupportedFileError:
    return UnsupportedFileError("holds binary data, not text. Export it as text, or leave it out.")
