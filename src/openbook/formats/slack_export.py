"""Finds what a day of a Slack channel needs from the rest of its export: the channel, and the names for ids."""

import json
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from openbook.connectors import Blob
from openbook.core.listing import FileBlob, SlackDayBlob

CHANNELS = "channels.json"
LISTS = ("users.json", "org_users.json", CHANNELS, "groups.json")
DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_ID = re.compile(r"\b[UWCG][A-Z\d]{2,20}\b")


def as_day(blob: Blob, channel: str, names: Mapping[str, str]) -> SlackDayBlob:
    """The file with its channel, and the names for the ids that it uses."""
    used = {key: names[key] for key in _ID.findall(blob.data.decode("ascii", "ignore")) if key in names}
    return SlackDayBlob(blob.name, blob.data, blob.modified, channel=channel, names=used)


def if_unpacked(blob: FileBlob, most_bytes: float) -> Blob:
    """The file as a day of its channel, if it lies in an export that was unpacked."""
    if not DAY.fullmatch(blob.name):
        return blob
    channel = Path(blob.path).absolute().parent
    if not (channel.parent / CHANNELS).is_file():
        return blob
    names: dict[str, str] = {}
    for path in (channel.parent / name for name in LISTS):
        with suppress(OSError):  # the list's own document reports it
            if stat.S_ISREG((status := path.lstat()).st_mode) and status.st_size <= most_bytes:
                names |= _names_in_file(path, status.st_mtime_ns)
    return as_day(blob, channel.name, names)


@lru_cache(maxsize=len(LISTS))
def _names_in_file(path: Path, _modified: int) -> dict[str, str]:
    return names_in(path.read_bytes())


def names_in(listing: bytes) -> dict[str, str]:
    """The names by id in users.json or channels.json. One that is damaged has none."""
    try:
        return {str(entry["id"]): name_in(entry) for entry in json.loads(listing)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def name_in(entry: Mapping[str, Any]) -> str:
    fields = {**entry, **{key: value for key, value in (entry.get("profile") or {}).items() if value}}
    return str(fields.get("real_name") or fields.get("display_name") or fields.get("name") or "")
