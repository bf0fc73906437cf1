"""Reads mail: one message, or a mailbox of them. `outlook` turns Outlook's own files into such a message."""

import codecs
import re
from email import message_from_bytes, policy

from openbook.core.decoding import decode
from openbook.errors import ReadError
from openbook.formats import heartbeat, limits
from openbook.formats.content import Content
from openbook.formats.mail.message import content_of
from openbook.formats.options import ReadOptions
from openbook.types import Metadata

# A line of a body can start with "From" too, where a program has not escaped it, but has no time and no header below.
_SEPARATOR = re.compile(rb"^From (?:[^\n]{0,300}\d:\d\d[^\n]*+|\S*+[ \r]*+)\n(?=[!-9;-~]++:)", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*+From )", re.MULTILINE)


def parse(data: bytes, options: ReadOptions) -> Content:
    # A message that an editor saved again has one encoding throughout. Any other has one for each part.
    if b"\0" in data[:4] or data.startswith(codecs.BOM_UTF8):
        data = decode(data).text.encode()
    data = data.lstrip()
    if not _SEPARATOR.match(data):
        return _message(data, options)
    messages = [_ESCAPED_FROM.sub(b"", message) for message in _SEPARATOR.split(data)[1:]]
    return _mailbox(messages, options) if messages[1:] else _message(messages[0], options)


def _message(data: bytes, options: ReadOptions) -> Content:
    return content_of(message_from_bytes(data, policy=policy.default), options)


def _mailbox(messages: list[bytes], options: ReadOptions) -> Content:
    """Each message under its subject. The mailbox has the date of its latest."""
    limits.check_count(len(messages), "messages", options)
    texts, dates, warnings = [], [], []
    for number, data in enumerate(messages, 1):
        try:
            content = _message(data, options)
        except Exception as error:  # the parser fails in ways of its own, and one message must not cost the others
            reason = error.reason if isinstance(error, ReadError) else f"is damaged ({error!r:.100})."
            warnings.append(f"Message {number} was not read: it {reason}")
            continue
        texts.append(content.text if content.title else f"# Message {number}\n\n{content.text}")
        dates.append(str(content.metadata.get("date", "")))
        warnings += [f"Message {number}: {warning}" for warning in content.warnings]
        heartbeat.beat()
    if not texts:
        raise ReadError(f"has no message that can be read. {warnings[0]}")
    metadata: Metadata = {"date": max(dates)} if any(dates) else {}
    return Content("\n\n".join(texts), metadata=metadata, warnings=warnings)
