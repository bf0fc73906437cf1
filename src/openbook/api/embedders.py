"""Makes embedders: the one that the settings name, or the one that a knowledge base recorded."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from openbook.api.providers import Providers, is_hosted, request_options
from openbook.config.recorded import recorded_settings
from openbook.config.settings import OBJECT_PREFIX, Settings, model_name
from openbook.core.protocols import Embedder
from openbook.core.records import Recipe, Space
from openbook.errors import InputError, ModelError
from openbook.models.keyword_only import NoEmbedder
from openbook.models.own import OwnEmbedder
from openbook.models.prefixes import prefixes_by_name
from openbook.models.recorded import RecordedEmbedder

_SHORTENED = "shortened"  # the revision of a hosted model that is asked for `dimensions`


def requested_dimensions(space: Space) -> int | None:
    """The `dimensions` that were asked for when the space was made. None if its vectors have the model's own size."""
    return space.dimension if space.revision == _SHORTENED else None


class Embedders:
    """Makes embedders, and remembers the user's own objects, since a recipe records only their names."""

    def __init__(self, providers: Providers, settings: Settings) -> None:
        self._providers = providers
        self._own: dict[str, Embedder] = {}
        self._remember(settings.embedder)

    def recorded(self, recipe: Recipe, settings: Settings) -> Embedder:
        """The recipe's embedder, which loads on first use. The settings say only how to call a hosted one."""
        space = recipe.space
        as_recorded = replace(settings, **recorded_settings(recipe))
        pinned = replace(as_recorded, embedder=_pinned_name(space), dimensions=requested_dimensions(space))
        return RecordedEmbedder(space, partial(self.named, pinned, space))

    def named(self, settings: Settings, recorded: Space | None = None) -> Embedder:
        """The embedder that the settings name. A recorded space gives a hosted one's size, and a local one's steps."""
        self._remember(settings.embedder)
        name = model_name(settings.embedder)
        if name.startswith(OBJECT_PREFIX):
            if name not in self._own:
                raise ModelError(f"This knowledge base was embedded by {name}. Pass that object as `embedder`.")
            return self._own[name]
        if name == "none":
            return NoEmbedder()
        if is_hosted(name):
            return self._hosted(name, settings, recorded.dimension if recorded else None)
        return _local(name, settings, recorded.steps if recorded else None)

    def _remember(self, model: object) -> None:
        if not isinstance(model, str):
            self._own[model_name(model)] = OwnEmbedder(model)

    def _hosted(self, name: str, settings: Settings, recorded_dimension: int | None) -> Embedder:
        query_prefix, passage_prefix = prefixes_by_name(name)
        options = replace(
            request_options(settings),
            dimensions=settings.dimensions,
            recorded_dimension=recorded_dimension,
            query_prefix=query_prefix if settings.query_prefix is None else settings.query_prefix,
            passage_prefix=passage_prefix if settings.passage_prefix is None else settings.passage_prefix,
        )
        embedder: Embedder = self._providers.model("embedder", name, options)
        return embedder


def _local(name: str, settings: Settings, steps: list[str] | None) -> Embedder:
    from openbook.models.local import LocalEmbedder

    embedder = LocalEmbedder(name, settings.pooling, settings.query_prefix, settings.passage_prefix, steps)
    if settings.dimensions and settings.dimensions != embedder.space.dimension:
        raise InputError(f"{name} gives {embedder.space.dimension} dimensions, and no other. Leave `dimensions` out.")
    return embedder


def _pinned_name(space: Space) -> str:
    """The model's name, with its revision if it is on the Hub."""
    is_on_the_hub = space.revision and not Path(space.name).is_absolute() and not is_hosted(space.name)
    return f"{space.name}@{space.model_revision}" if is_on_the_hub else space.name
