"""Settings to objects. This is the only file that names concrete adapters, and it imports each one on use."""

import copy
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from openbook.configuration import Configuration, recorded_settings
from openbook.errors import InputError, ModelError
from openbook.indexing.job import Job, make_recipe
from openbook.models.keyword_only import NoEmbedder
from openbook.models.own import OwnEmbedder
from openbook.models.recorded import RecordedEmbedder
from openbook.protocols import LLM, Embedder, Progress, Reader, Reranker, Store
from openbook.records import Recipe
from openbook.settings import RECORDED, Layers, Settings, model_name

T = TypeVar("T")
_PROVIDER = re.compile(r"([a-z]{2,}):(.*)", re.DOTALL)  # two letters or more, as C: is a drive
_SPACE_SETTINGS = ("embedder", "pooling", "query_prefix", "passage_prefix")


def open_store(location: str | os.PathLike[str], settings: Settings) -> Store:
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        raise InputError(f"{location!r} is not a place for a knowledge base. Name a folder.")
    if scheme := re.match(r"(\w{2,})://", os.fspath(location)):
        raise InputError(f"This release keeps a knowledge base in a folder, not at a {scheme[1]}:// URL. Name one.")
    from openbook.stores.embedded import EmbeddedStore

    return EmbeddedStore(Path(location), lock_timeout=settings.lock_timeout)


def decode_text(data: bytes) -> str:
    """Text in any encoding, read as a document's would be."""
    from openbook.formats.encoding import decode

    return decode(data)[0]


class Wiring:
    """One knowledge base's store, settings and models."""

    def __init__(self, location: str | os.PathLike[str], arguments: Mapping[str, Any]) -> None:
        named = Layers.named_by_user(arguments)
        self.store = open_store(location, named.settings())
        self.configuration = Configuration(named, self.store)
        self._models: dict[object, Any] = {}
        self._own_embedders: dict[str, Embedder] = {}
        if not isinstance(named.settings().embedder, str):
            self._embedder(named.settings())

    def elsewhere(self, folder: Path) -> "Wiring":
        """The same settings and models, over a scratch knowledge base."""
        other = copy.copy(self)
        other.store = open_store(folder, self.configuration.named.settings())
        other.configuration = Configuration(self.configuration.layers().without(RECORDED), other.store)
        return other

    def job(self, progress: Progress | None) -> Job:
        from openbook import formats

        return Job(self.store, formats, self.embedder_for, partial(self.recipe, {}), progress or (lambda *_: None))

    def recipe(self, changes: Mapping[str, Any]) -> Recipe:
        """From these changes, then what the user has named, then what is recorded, then the defaults."""
        wanted, old = self.configuration.named.values() | dict(changes), self.configuration.recipe()
        kept = {key: value for key, value in recorded_settings(old).items() if value is not None} if old else {}
        if "embedder" in self.configuration.differences(wanted):  # another model has its own pooling and prefixes
            kept = {key: value for key, value in kept.items() if key not in _SPACE_SETTINGS}
        settings = Settings(**kept | wanted)
        if "chunk_overlap" in wanted and settings.chunk_overlap >= settings.chunk_tokens:
            raise InputError(
                f"chunk_overlap ({settings.chunk_overlap}) must be less than chunk_tokens ({settings.chunk_tokens})."
            )
        is_same_space = old is not None and not wanted.keys() & set(_SPACE_SETTINGS)
        embedder = self.embedder_for(old) if old and is_same_space else self._embedder(settings)
        return make_recipe(embedder, settings.chunk_tokens, settings.chunk_overlap)

    def embedder_for(self, recipe: Recipe) -> Embedder:
        space = recipe.space
        is_on_the_hub = space.revision and not Path(space.name).is_absolute()
        model = f"{space.name}@{space.revision}" if is_on_the_hub else space.name
        settings = replace(self.configuration.named.settings(), **recorded_settings(recipe))
        settings = replace(settings, embedder=model)
        return self._once(space, lambda: RecordedEmbedder(space, partial(self._embedder, settings)))

    def reranker(self, settings: Settings) -> Reranker | None:
        from openbook.models.local import LocalReranker

        return self._local("reranker", settings.reranker, LocalReranker)

    def reader(self, settings: Settings) -> Reader | None:
        from openbook.models.local import LocalReader

        return self._local("reader", settings.reader, LocalReader)

    def llm(self, settings: Settings) -> LLM | None:
        if not isinstance(settings.llm, str) or settings.llm == "none":
            return None if settings.llm == "none" else settings.llm
        provider, _, model = settings.llm.partition(":")
        if provider != "openai" or not model:
            raise InputError(f"{settings.llm!r} is not an LLM that Openbook can call. Write openai:MODEL.")
        from openbook.models.openai import OpenAIChat

        return self._once(("llm", settings.llm), lambda: OpenAIChat(model, timeout=settings.request_timeout))

    def _embedder(self, settings: Settings) -> Embedder:
        name = model_name(settings.embedder)
        if not isinstance(settings.embedder, str):
            self._own_embedders[name] = OwnEmbedder(settings.embedder)
        if name.startswith("object:"):
            if name not in self._own_embedders:
                raise ModelError(f"This knowledge base was embedded by {name}. Pass that object as `embedder`.")
            return self._own_embedders[name]
        if name == "none":
            return NoEmbedder()
        _refuse_provider("embedder", name)
        from openbook.models.local import LocalEmbedder

        return LocalEmbedder(name, settings.pooling, settings.query_prefix, settings.passage_prefix)

    def _local(self, role: str, model: Any, adapter: Callable[[str], T]) -> T | None:
        if not isinstance(model, str) or model == "none":
            return None if model == "none" else model
        _refuse_provider(role, model)
        return self._once((role, model), lambda: adapter(model))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        made: T = self._models[key] if key in self._models else self._models.setdefault(key, make())
        return made


def _refuse_provider(role: str, model: str) -> None:
    if provider := _PROVIDER.fullmatch(model):
        raise InputError(f"There is no {role} from {provider[1]!r}. Name a Hub model, a folder, or `none`.")
