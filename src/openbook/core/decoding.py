"""Turns bytes into text. chardet names the encoding, from a byte order mark, a declaration or the bytes themselves."""

import re
from typing import NamedTuple

from openbook.errors import UnsupportedFileError

_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_BINARY = "holds binary data, not text. Export it as text, or leave it out."
_SAMPLE = 65_536
_READ_AS = {"iso8859-1": "cp1252"}  # as mail programs and browsers do


class Decoded(NamedTuple):
    text: str
    warnings: list[str]


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """Decode bytes to text with `\\n` line ends. Raises UnsupportedFileError if they are binary.

    `declared` is the charset that a header gives. It counts unless the bytes are UTF-8, as mislabelled ones mostly are.
    """
    encoding = _detect(data, _candidates(declared))
    warnings = []
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding, errors="replace")
        warnings.append(f"Some bytes are not valid {encoding}, and were read as \ufffd. Save the file as UTF-8.")
    text = text.removeprefix("\ufeff").rstrip("\0\x1a")  # padding, and the end-of-file mark of DOS
    if _has_many_controls(text):
        raise UnsupportedFileError(_BINARY)
    return Decoded(text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n"), warnings)


def looks_binary(head: bytes) -> bool:
    """Whether the first bytes of a file are text in no encoding at all."""
    try:
        decode(head)
    except UnsupportedFileError:
        return True
    return not head.strip(b"\0")


def _candidates(declared: str | None) -> list[str] | None:
    """The encodings that a label leaves open. One that is unknown, or only a program's default, leaves all."""
    from chardet.registry import lookup_encoding

    name = lookup_encoding(declared or "ascii")
    if name in (None, "ascii", "utf-7"):
        return None
    return [_READ_AS.get(name, name), "utf-8"]


def _detect(data: bytes, candidates: list[str] | None) -> str:
    import chardet  # slow to load

    detected = chardet.detect(
        data,
        max_bytes=max(len(data), 1),
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        exclude_encodings=["utf-7"],  # ordinary ASCII can pass for it
        include_encodings=candidates,
        no_match_encoding=candidates[0] if candidates else "cp1252",
        prefer_superset=True,
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"  # it names none for text that starts like a picture, such as "BMI"


def _has_many_controls(text: str) -> bool:
    return len(_CONTROL.findall(text, 0, _SAMPLE)) > 1 + min(len(text), _SAMPLE) // 50
