"""The long-lived parts of one open knowledge base."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from openbook.api.answer_cache import AnswerCache
from openbook.api.models import Models
from openbook.api.stores import open_store
from openbook.api.workers import Workers
from openbook.config.layers import Layers
from openbook.config.resolver import SettingsResolver
from openbook.config.settings import RECORDED
from openbook.connectors import Connector


class Engine:
    """One knowledge base's store, settings, models and workers. All of its views share them."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        arguments: Mapping[str, Any],
        clients: Mapping[str, Any] | None = None,
        formats: Mapping[str, Any] | None = None,
    ) -> None:
        named = Layers.named_by_user(arguments)
        settings = named.settings()
        self.store = open_store(location, settings)
        self.config = SettingsResolver(named, self.store)
        self.models = Models(settings, clients or {})
        self.workers = Workers(settings, formats or {})
        self.answers = AnswerCache(settings.answer_cache_mb)
        self.connectors: dict[str, Connector] = {}
        """Those that the program has synced, by their source's name, so that originals can be fetched again."""

    def scratch(self, folder: Path) -> "Engine":
        """The same settings, models and workers, over a scratch knowledge base. Close only its store."""
        other = copy.copy(self)
        other.store = open_store(folder, replace(self.config.named.settings(), vector_index=None))
        other.config = SettingsResolver(self.config.layers().without(RECORDED), other.store)
        return other

    def close(self) -> None:
        self.workers.close()
        self.store.close()
