"""Reads an Outlook .msg file, by turning it into the message that it was on the wire. Names are those of [MS-OXMSG]."""

import io
from email.message import EmailMessage
from email.utils import format_datetime

import compressed_rtf
import olefile
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from openbook.connectors import Blob
from openbook.core.decoding import decode
from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import limits
from openbook.formats.content import Content
from openbook.formats.dispatch import parse_inner
from openbook.formats.mail.message import content_of
from openbook.formats.options import ReadOptions

_SUBJECT, _SENT, _DELIVERED, _CLASS = 0x0037, 0x0039, 0x0E06, 0x001A
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x5D01, 0x0065, 0x0C1F)
_NAMES, _ADDRESSES, _RECIPIENT_TYPE = (0x3001,), (0x39FE, 0x3003), 0x0C15
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_FILE_NAMES, _FILE_DATA = (0x3707, 0x3704, 0x3001), 0x3701
_HEADER_BY_TYPE = {1: "To", 2: "Cc", 3: "Bcc"}
_LISTED_NAMES = {"To": 0x0E04, "Cc": 0x0E03}
_PROPERTIES, _EMBEDDED = "__properties_version1.0", "__substg1.0_3701000D"
# The bytes before the properties: of the file's message, of one attached to it, and of a recipient or an attachment.
_TOP_HEADER, _EMBEDDED_HEADER, _PART_HEADER = 32, 24, 8


def parse(data: bytes, options: ReadOptions) -> Content:
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as ole:
            if not ole.exists(_PROPERTIES):
                raise UnsupportedFileError("is not an Outlook message. Give it the extension of its own format.")
            size = sum(ole.get_size(stream) for stream in ole.listdir())  # streams can be made to share their bytes
            limits.check(size / limits.MEGABYTE, "max_unpacked_mb", options)
            storage = Storage.from_ole(ole)
    except OSError as error:
        raise ReadError(f"is damaged ({error}). Save it again from Outlook.") from error
    warnings: list[str] = []
    content = content_of(_message(storage, _TOP_HEADER, options, warnings), options)
    content.warnings += warnings
    return content


def _message(storage: Storage, header_bytes: int, options: ReadOptions, warnings: list[str]) -> EmailMessage:
    properties = Properties(storage, header_bytes)
    if not (kind := _text(properties, _CLASS)).lower().startswith(("ipm.note", "report.", "ipm.post")) and kind:
        warnings.append(f"It is no mail, but an {kind}. Its own fields, such as times and places, were not read.")
    message = EmailMessage()
    for name, value in _headers(storage, properties).items():
        if value:
            message.set_raw(name, value)
    if html := _html(properties):
        message.set_content(html, subtype="html", cte="base64")
    else:
        message.set_content(_text(properties, _TEXT) or _rtf_text(properties, options, warnings), cte="base64")
    for number, attached in enumerate(storage.iter_attachment_storages(), 1):
        name = f"part {number}"
        try:
            fields = Properties(attached, _PART_HEADER)
            name = " ".join(_text(fields, *_FILE_NAMES).split()) or name
            embedded = next((inner for inner in attached.storages if inner.name == _EMBEDDED), None)
            if embedded:
                message.add_attachment(_message(embedded, _EMBEDDED_HEADER, options, warnings), filename=name)
            else:
                data = fields.binary_prop_value(_FILE_DATA) or b""
                message.add_attachment(data, "application", "octet-stream", filename=name)
        except (LookupError, ValueError):
            warnings.append(f"An attachment was not read: {name} is damaged, or is an embedded object.")
    return message


def _headers(storage: Storage, properties: Properties) -> dict[str, str]:
    recipients: dict[str, list[str]] = {name: [] for name in _HEADER_BY_TYPE.values()}
    for recipient in storage.iter_recipient_storages():
        fields = Properties(recipient, _PART_HEADER)
        header = _HEADER_BY_TYPE.get((fields.int_prop_value(_RECIPIENT_TYPE) or 1) & 0xF, "To")
        recipients[header].append(_person(fields, _NAMES, _ADDRESSES))
    headers = {name: ", ".join(people) for name, people in recipients.items()}
    for name, listed in _LISTED_NAMES.items():
        headers[name] = headers[name] or ", ".join(map(_quoted, filter(None, _text(properties, listed).split(";"))))
    date = properties.date_prop_value(_SENT) or properties.date_prop_value(_DELIVERED)
    headers["From"] = _person(properties, _SENDER_NAMES, _SENDER_ADDRESSES)
    return headers | {"Subject": _text(properties, _SUBJECT), "Date": format_datetime(date) if date else ""}


def _person(properties: Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    """A name and an address. Exchange's own addresses, such as /O=ACME/CN=ANN, tell a reader nothing."""
    name = _text(properties, *names)
    address = next((text for key in addresses if "@" in (text := _text(properties, key))), "")
    if name and address and name != address:
        return f"{_quoted(name)} <{address}>"
    return address or (name and _quoted(name))


def _quoted(name: str) -> str:
    return '"{}"'.format(name.strip().replace('"', "'"))


def _html(properties: Properties) -> str:
    if data := properties.binary_prop_value(_HTML):
        return decode(data, declared=properties.body_encoding).text
    return _text(properties, _HTML)


def _rtf_text(properties: Properties, options: ReadOptions, warnings: list[str]) -> str:
    if not (data := properties.binary_prop_value(_RTF)):
        return ""
    try:
        return parse_inner(Blob("body.rtf", compressed_rtf.decompress(data)), options).text
    except Exception:  # compressed_rtf raises nothing more exact
        warnings.append("Its body is empty or damaged, and was not read.")
        return ""


def _text(properties: Properties, *keys: int) -> str:
    """The first of these properties that the message has."""
    return next((text.rstrip("\0") for key in keys if (text := properties.str_prop_value(key))), "")
