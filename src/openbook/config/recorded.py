"""The settings that a knowledge base's recipe records, and where those that a user names differ from them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openbook.config.layers import Layers
from openbook.config.settings import RECORDED, model_name
from openbook.core.records import Recipe, Space


def recorded_settings(recipe: Recipe) -> dict[str, Any]:
    """The recipe, as values of the settings in `RECORDED`."""
    space = recipe.space
    return {
        "embedder": space.name,
        "pooling": space.pooling or None,
        "query_prefix": space.query_prefix,
        "passage_prefix": space.passage_prefix,
        "dimensions": space.dimension or None,
        "chunk_tokens": recipe.chunk_tokens,
        "chunk_overlap": recipe.chunk_overlap,
    }


def is_recorded_embedder(model: object, space: Space) -> bool:
    """Whether this value of `embedder` names the model that made the space."""
    name = model_name(model)
    folder = Path(name).expanduser()
    if folder.is_dir():
        name = str(folder.resolve())
    return name in (space.name, f"{space.name}@{space.model_revision}")


def disagreements(named: Layers, recipe: Recipe) -> list[str]:
    """A message for each named value that only `reindex` could give the knowledge base."""
    recorded = recorded_settings(recipe)
    return [
        f"This knowledge base was made with {name} {recorded[name]!r}, but the {named.origin(name)} names "
        f"{value!r}. Leave it out, or change over with `openbook reindex --{name.replace('_', '-')} {value}`."
        for name, value in _differing(named.values(), recipe).items()
    ]


def _differing(values: Mapping[str, Any], recipe: Recipe) -> dict[str, Any]:
    recorded = recorded_settings(recipe)
    differing = {}
    for name, value in values.items():
        if name == "embedder":
            if not is_recorded_embedder(value, recipe.space):
                differing[name] = model_name(value)
        elif name in RECORDED and value != recorded[name]:
            differing[name] = value
    return differing
