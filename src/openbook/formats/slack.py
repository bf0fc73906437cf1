"""Reads a day of a channel from Slack's export: who said what, and when."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from html import unescape
from typing import Any

from openbook.core.decoding import decode
from openbook.formats.content import Content
from openbook.formats.data import json as plain_json
from openbook.formats.markup import STRUCK_OUT, escaped
from openbook.formats.options import ReadOptions
from openbook.formats.slack_export import name_in
from openbook.types import Metadata

_REFERENCE = re.compile(r"<(?P<sign>[@#!]?)(?P<target>[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>")
_STRUCK = re.compile(r"(?P<code>```.*?```|`[^`\n]*`)|(?<!\S)~(?=\S)[^~\n]+(?<=\S)~(?!\w) ?", re.DOTALL)
_COMINGS_AND_GOINGS = ("channel_join", "channel_leave", "group_join", "group_leave")


def parse(data: bytes, options: ReadOptions, channel: str = "", names: Mapping[str, str] | None = None) -> Content:
    """`names` are those of users and channels by id, which the export keeps in other files."""
    source, warnings = decode(data)
    plain_json.check_values(source, options)
    try:
        messages = json.loads(source)
        times = [datetime.fromtimestamp(float(message["ts"]), UTC) for message in messages]
    except (ValueError, LookupError, TypeError, OverflowError, OSError):
        return plain_json.parse(data, options)
    chat = _Chat(messages, names or {})
    said = [chat.paragraph(message, time) for message, time in zip(messages, times, strict=True)]
    if chat.unnamed:
        warnings.append(f"No name is known for {', '.join(sorted(chat.unnamed))}. Index the export's whole .zip file.")
    day = min(times).date().isoformat() if times else ""
    title = f"#{channel}, {day}" if channel else ""
    metadata: Metadata = {key: value for key, value in {"date": day, "channel": channel}.items() if value}
    return Content("\n\n".join(filter(None, said)), title, metadata, warnings=warnings + [STRUCK_OUT] * chat.has_struck)


class _Chat:
    def __init__(self, messages: list[dict[str, Any]], names: Mapping[str, str]) -> None:
        self.unnamed: set[str] = set()
        self.has_struck = False
        profiles = {m["user"]: name_in(m["user_profile"]) for m in messages if m.get("user") and m.get("user_profile")}
        self._names = {**profiles, **names}
        self._by_time = {message["ts"]: message for message in messages}

    def paragraph(self, message: dict[str, Any], time: datetime) -> str:
        text = "\n".join(filter(None, map(self._plain, _texts(message))))
        if not text or message.get("subtype") in _COMINGS_AND_GOINGS:
            return ""
        thread = message.get("thread_ts", message["ts"])
        parent = self._by_time.get(thread) or {"user": message.get("parent_user_id"), "username": "a thread"}
        reply = f", replying to {self._speaker(parent)}" if thread != message["ts"] else ""
        return f"{self._speaker(message)} ({time:%H:%M} UTC{reply}): {text}"

    def _speaker(self, message: dict[str, Any]) -> str:
        if user := message.get("user"):
            return self._named(user)
        return str(message.get("username") or name_in(message.get("bot_profile") or {}) or "A bot")

    def _named(self, key: str) -> str:
        if not self._names.get(key):
            self.unnamed.add(key)
        return self._names.get(key) or key

    def _plain(self, text: str) -> str:
        standing = _STRUCK.sub(lambda found: found["code"] or "", text)
        self.has_struck |= standing != text
        pieces = unescape(_REFERENCE.sub(self._reference, standing)).split("```")
        pieces[::2] = [escaped(prose.strip()) for prose in pieces[::2]]
        pieces[1::2] = [f"```\n{code.strip()}\n```" for code in pieces[1::2]]
        return "\n".join(filter(None, pieces))

    def _reference(self, found: re.Match[str]) -> str:
        sign, target, label = found.group("sign", "target", "label")
        if sign == "@":
            return self._names.get(target) or label or self._named(target)
        if sign == "#":
            return f"#{label or self._named(target)}"
        if sign == "!":
            return label or f"@{target}"
        return f"[{label}]({target})" if label and label not in target else label or target


def _texts(message: dict[str, Any]) -> Iterator[str]:
    yield message.get("text") or ""
    for card in message.get("attachments") or []:
        yield ": ".join(filter(None, (card.get("title"), card.get("text")))) or card.get("fallback") or ""
    for file in message.get("files") or []:
        if name := file.get("title") or file.get("name"):
            yield f"Shared the file {name}."
