"""How the settings that a user names meet those that a knowledge base has recorded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openbook.protocols import Store
from openbook.records import Recipe, Space
from openbook.settings import RECORDED, Layers, model_name


class Configuration:
    """The store is asked on each call, so an open knowledge base follows a `reindex` or `tune` by another process."""

    def __init__(self, named: Layers, store: Store) -> None:
        self.named, self._store = named, store

    def recipe(self) -> Recipe | None:
        return self._stored()[0]

    def layers(self) -> Layers:
        recipe, tuned = self._stored()
        if recipe is None:
            return self.named
        return self.named.without(RECORDED).over("knowledge base", recorded_settings(recipe)).over("tuned", tuned)

    def differences(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """Of the wanted settings, the recorded values that only `reindex` can change to them."""
        if (recipe := self.recipe()) is None:
            return {}
        recorded = recorded_settings(recipe)
        return {
            key: recorded[key]
            for key, value in wanted.items()
            if key in RECORDED
            and not (_is_same_model(value, recipe.space) if key == "embedder" else value == recorded[key])
        }

    def disagreements(self) -> list[str]:
        named, told = self.named.values(), []
        for key, recorded in self.differences(named).items():
            value = model_name(named[key]) if key == "embedder" else named[key]
            told.append(
                f"This knowledge base was made with {key} {recorded!r}, but the {self.named.origin(key)} names "
                f"{value!r}. Leave it out, or change over with `openbook reindex --{key.replace('_', '-')} {value}`."
            )
        return told

    def forget(self, keys: tuple[str, ...]) -> None:
        """Drop named settings that a `reindex` has overruled."""
        self.named = self.named.without(keys)

    def _stored(self) -> tuple[Recipe | None, dict[str, Any]]:
        if not self._store.exists():
            return None, {}
        with self._store.read() as truth:
            generation = truth.generation()
            return generation.recipe if generation else None, truth.tuned_settings()


def recorded_settings(recipe: Recipe) -> dict[str, Any]:
    space = recipe.space
    return {
        "embedder": space.name,
        "pooling": space.pooling or None,
        "query_prefix": space.query_prefix,
        "passage_prefix": space.passage_prefix,
        "chunk_tokens": recipe.chunk_tokens,
        "chunk_overlap": recipe.chunk_overlap,
    }


def _is_same_model(model: object, space: Space) -> bool:
    name = model_name(model)
    if (folder := Path(name).expanduser()).is_dir():
        name = str(folder.resolve())
    return name in (space.name, f"{space.name}@{space.revision}")
