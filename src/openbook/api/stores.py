"""Opens the store that a location names, with the outside vector index that the settings name."""

import os
import re
from pathlib import Path
from typing import Any

from openbook.api import registry
from openbook.config.settings import Settings
from openbook.core.protocols import Store
from openbook.errors import InputError

_URL = re.compile(r"(?P<scheme>[\w+]{2,}):/")  # C: is a drive, and a Path has folded the two slashes into one
_REMEDY = "Name a folder, or a postgresql:// URL."


def open_store(location: str | os.PathLike[str], settings: Settings) -> Store:
    """The store in a folder or at a URL. Nothing is created until its first write."""
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        raise InputError(f"{location!r} is not a place for a knowledge base. {_REMEDY}")
    location = os.fspath(location)
    service = _vector_service(settings)
    if adapter := registry.find("store", location):
        store: Store = adapter.load()(
            location, lock_timeout=settings.lock_timeout, service=service, cache=settings.cache_folder
        )
        return store
    if url := _URL.match(location):
        raise InputError(f"Openbook cannot open this {url['scheme']}: address. {_REMEDY}")

    from openbook.stores.embedded import EmbeddedStore

    return EmbeddedStore(
        Path(location), lock_timeout=settings.lock_timeout, service=service, cache=settings.cache_folder
    )


def _vector_service(settings: Settings) -> tuple[str, Any] | None:
    """The outside vector index, as its name and its client."""
    name = settings.vector_index
    if name is None or name == "none":
        return None
    adapter = registry.find("vector_index", name)
    if adapter is None or name == adapter.prefix:
        raise InputError(f"Write `vector_index` as {', '.join(registry.choices('vector_index'))} or none.")
    return name, adapter.load()(name.removeprefix(adapter.prefix), settings.request_timeout)
