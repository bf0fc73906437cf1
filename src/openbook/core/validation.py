"""Checks what callers hand in, before anything is changed."""

import datetime
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from openbook.core.records import Rule
from openbook.errors import InputError
from openbook.types import Document, Message, Metadata, Passage, Value

T = TypeVar("T")
MAX_QUESTION_CHARS = 8000
MAX_VERIFIED_CHARS = 100_000
MAX_ID_CHARS = 4096
MAX_GROUPS = 5000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def checked_question(question: object) -> str:
    """The question in NFC, without the characters that no database stores."""
    if not isinstance(question, str):
        raise InputError(f"The question must be a string, not {type(question).__name__}.")
    if not _UNSTORABLE.sub("", question).strip():
        raise InputError("The question is empty. Type what you want to know.")
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION_CHARS:,}.")
    return unicodedata.normalize("NFC", _UNSTORABLE.sub(" ", question)).strip()


def checked_history(history: object) -> list[Message]:
    """The user's and the assistant's turns."""
    turns = [] if history is None else history
    if not isinstance(turns, list | tuple) or not all(map(_is_turn, turns)):
        raise InputError('`history` must be a list of {"role": "user" or "assistant", "content": "…"}.')
    # A chat client's own system prompt is no part of the conversation.
    spoken = [turn for turn in turns if turn["role"] != "system"]
    return [{"role": turn["role"], "content": _UNSTORABLE.sub(" ", turn["content"])} for turn in spoken]


def _is_turn(turn: object) -> bool:
    roles = ("user", "assistant", "system")
    return isinstance(turn, Mapping) and turn.get("role") in roles and isinstance(turn.get("content"), str)


def checked_sources(text: object, sources: object) -> list[Passage]:
    """Check the arguments of `verify`, and return its `sources` as passages. A string's id is its 1-based index."""
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_VERIFIED_CHARS:
        raise InputError(f"The text to verify must be a string of 1 to {MAX_VERIFIED_CHARS:,} characters.")
    listed = [sources] if isinstance(sources, str) else sources
    if not isinstance(listed, list | tuple) or not all(isinstance(s, str | Passage | Document) for s in listed):
        raise InputError("`sources` must be a list of strings, passages or documents.")
    return [_as_passage(item, number) for number, item in enumerate(listed, start=1)]


def _as_passage(item: str | Passage | Document, number: int) -> Passage:
    if isinstance(item, str):
        return Passage(str(number), 0, len(item), item)
    if isinstance(item, Document):
        return Passage(item.id, 0, len(item.text), item.text, item.title)
    return item


def checked_groups(groups: object, name: str) -> list[str]:
    """The groups in NFC, sorted and each once. `name` is the argument's, for the message."""
    if isinstance(groups, str):
        raise InputError(f"`{name}` must be a list of groups, not a string. Write {name}=[{groups!r}].")
    if not isinstance(groups, list | tuple | set | frozenset) or len(groups) > MAX_GROUPS:
        meaning = "everyone" if name == "allow" else "public documents only"
        raise InputError(f"`{name}` must be a list of up to {MAX_GROUPS:,} groups. An empty list means {meaning}.")
    for group in groups:
        if not isinstance(group, str) or not group.strip() or _UNSTORABLE.search(group):
            raise InputError(f"`{name}` holds {group!r}, which is no group's name. Give each group as text.")
    return sorted({unicodedata.normalize("NFC", group) for group in groups})


def principal(name: str) -> str:
    """A user or group as it is matched: in NFC, and an address in lower case."""
    name = unicodedata.normalize("NFC", name)
    return name.lower() if name.startswith("user:") else name


def checked_path(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path):  # an unset shell variable must not index the working directory
        raise InputError("The path is empty. Name a folder or a file.")
    return Path(path)


def checked_rule(allow: object, metadata: object, include: object, exclude: object) -> Rule:
    """The rule that these arguments of `sync` give."""
    return Rule(
        allow=None if allow is None else checked_groups(allow, "allow"),
        metadata=None if metadata is None else checked_metadata(metadata, "this sync"),
        include=None if include is None else _patterns(include, "include"),
        exclude=None if exclude is None else _patterns(exclude, "exclude"),
    )


def _patterns(patterns: object, name: str) -> list[str]:
    listed = [patterns] if isinstance(patterns, str) else patterns
    if not isinstance(listed, list | tuple) or not all(isinstance(pattern, str) for pattern in listed):
        raise InputError(f'`{name}` must be a list of patterns, such as ["*.pdf", "drafts/"].')
    return [pattern for pattern in listed if pattern.strip()]


def checked_metadata(metadata: object, owner: str) -> Metadata:
    """The metadata with its dates as ISO 8601 strings. `owner` says whose it is, for the message."""
    if not isinstance(metadata, Mapping):
        raise InputError(f"The metadata of {owner} must be a dictionary, not {type(metadata).__name__}.")
    for key in metadata:
        if not isinstance(key, str) or not key or key.startswith("$") or key == "doc_id":
            raise InputError(f"{key!r} cannot be a metadata key of {owner}, as filters could not name it. Rename it.")
    return {key: _value(value, key, owner) for key, value in metadata.items()}


def _value(value: object, key: str, owner: str) -> Value:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return list(value)
    raise InputError(
        f"The metadata {key!r} of {owner} is {value!r:.60}. Use a string, number, boolean or list of strings."
    )


def checked_name(name: object, what: str, *, forbidden: str = "\0") -> str:
    """An id or a name that can be stored. `what` says which, for the message."""
    if not isinstance(name, str) or not name.strip() or len(name) > MAX_ID_CHARS or _UNSTORABLE.search(name):
        raise InputError(f"{name!r:.60} cannot be {what}. Use text of 1 to {MAX_ID_CHARS:,} characters.")
    if forbidden in name:
        raise InputError(f"{name!r} cannot be {what}. Leave out the {forbidden}.")
    return name


def checked_iterable(items: object, item_type: type[T]) -> Iterable[T]:
    """The items, or a list of the one item that was given bare. They are not looked at, as they may come only once."""
    if isinstance(items, item_type):
        return [items]
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"Expected a list of {item_type.__name__}, and got {items!r:.60}.")
    return items


def checked_document(document: object) -> Document:
    """A copy of the document, with its metadata and groups in their stored forms."""
    if not isinstance(document, Document):
        raise InputError(f"Expected a Document, and got {document!r:.60}. Write Document(id=…, text=…).")
    owner = f"document {checked_name(document.id, 'an id')!r}"
    if not isinstance(document.text, str) or not isinstance(document.title or "", str):
        raise InputError(f"The text and title of {owner} must be strings. Decode bytes first, or use `read`.")
    if not all(isinstance(start, int) for start in document.pages) or list(document.pages) != sorted(document.pages):
        raise InputError(f"The pages of {owner} must be offsets in rising order.")
    return replace(
        document,
        title=document.title or "",
        metadata=checked_metadata(document.metadata or {}, owner),
        allow=None if document.allow is None else checked_groups(document.allow, "allow"),
        pages=list(document.pages),
    )
