"""Writes a mail message: its headers, its body, and each attachment as a file of its type would be read."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from typing import cast

from openbook.connectors import Blob
from openbook.core.decoding import decode
from openbook.errors import ReadError
from openbook.formats import heartbeat, limits
from openbook.formats.content import Content
from openbook.formats.dispatch import parse_inner
from openbook.formats.html import parse_fragment
from openbook.formats.markup import demoted, escaped
from openbook.formats.options import ReadOptions
from openbook.types import Metadata

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date")
_BODY_TYPES = ("text/plain", "text/html")


def content_of(message: EmailMessage, options: ReadOptions) -> Content:
    writer = _MailWriter(options)
    text = "\n\n".join(filter(None, writer.message(message, depth=1)))
    metadata: Metadata = {}
    if sender := _header(message, "From"):
        metadata["from"] = sender
    with suppress(ValueError, OverflowError):
        metadata["date"] = parsedate_to_datetime(_header(message, "Date")).date().isoformat()
    return Content(text, _header(message, "Subject"), metadata, warnings=writer.warnings)


class _MailWriter:
    def __init__(self, options: ReadOptions) -> None:
        self.warnings: list[str] = []
        self._options = options

    def message(self, message: EmailMessage, depth: int) -> Iterator[str]:
        if subject := _header(message, "Subject"):
            yield f"# {subject}"
        yield "\n".join(f"{name}: {value}" for name in _HEADERS if (value := _header(message, name)))
        attachments: list[EmailMessage] = []
        yield self._body(message, attachments, depth)
        for number, part in enumerate(attachments, 1):
            name = " ".join((part.get_filename() or "").split()) or f"part {number}{_extension(part)}"
            if text := self._attachment(part, name, depth + 1):
                yield f"## Attachment: {name}"
                yield demoted(text)
            heartbeat.beat()

    def _body(self, part: EmailMessage, attachments: list[EmailMessage], depth: int) -> str:
        """The text that a mail program would show. Every other part is added to `attachments`."""
        limits.check(depth, "max_nesting", self._options)
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            texts = [self._body(inner, attachments, depth + 1) for inner in _parts(part)]
            if part.get_content_subtype() != "alternative":
                return "\n\n".join(filter(None, texts))
            return _best_alternative(texts)
        is_broken_multipart = part.get_content_maintype() == "multipart"
        if is_broken_multipart:
            self.warnings.append("Its parts cannot be told apart, so they were read as one text.")
        elif part.get_content_type() not in _BODY_TYPES or part.is_attachment() or part.get_filename():
            attachments.append(part)
            return ""
        text, warnings = decode(_bytes(part), part.get_content_charset())
        is_html = part.get_content_type() == "text/html"
        body = parse_fragment(text, self._options) if is_html else Content(escaped(text.strip()))
        self.warnings += warnings + body.warnings
        return body.text

    def _attachment(self, part: EmailMessage, name: str, depth: int) -> str:
        if part.is_multipart():  # a forwarded message
            return "\n\n".join(block for inner in _parts(part) for block in self.message(inner, depth) if block)
        data = _bytes(part)
        if part.get_content_maintype() == "text" and (charset := part.get_content_charset()):
            with suppress(ReadError):  # it is binary after all
                data = decode(data, charset).text.encode("utf-8-sig", "replace")  # the mark outranks a <meta> tag
        try:
            content = parse_inner(Blob(name, data), self._options)
        except ReadError as error:
            self.warnings.append(f"An attachment was not read: {name} {error.reason}")
            return ""
        self.warnings += [f"In the attachment {name}: {warning}" for warning in content.warnings]
        return content.text.strip("\n")


def _best_alternative(texts: list[str]) -> str:
    """The last form of a body, which is the richest, unless it is a stub that says to see another."""
    longest = max(map(len, texts), default=0)
    for text in reversed(texts):
        if 3 * len(text) >= longest:
            return text
    return ""


def _header(message: EmailMessage, name: str) -> str:
    try:
        values = [str(value) for value in message.get_all(name, [])]
    except (ValueError, IndexError, AttributeError, TypeError):  # the parser trips over some malformed addresses
        values = [str(value) for header, value in message.raw_items() if header.lower() == name.lower()]
    return " ".join(", ".join(values).split())


def _parts(part: EmailMessage) -> list[EmailMessage]:
    return cast(list[EmailMessage], part.get_payload())


def _bytes(part: EmailMessage) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _extension(part: EmailMessage) -> str:
    return mimetypes.guess_extension(part.get_content_type()) or ""
