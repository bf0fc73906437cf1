"""Resolves one knowledge base's settings: what the user names, over what it has stored, over the preset."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from openbook.config.layers import Layers
from openbook.config.recorded import disagreements, recorded_settings
from openbook.config.settings import RECORDED, Settings, model_name
from openbook.core.protocols import Store
from openbook.core.records import Recipe

_CALIBRATED = "calibrated"


class _Stored(NamedTuple):
    recipe: Recipe | None
    tuned: dict[str, Any]


class Resolved(NamedTuple):
    layers: Layers
    recipe: Recipe | None
    warnings: Sequence[str] = ()
    """One, if the calibrated threshold is set aside because it belongs to other models."""


class SettingsResolver:
    """Reads and writes the settings that a knowledge base stores, and layers them with those that the user named.

    The store is asked on each call, so an open knowledge base follows a `reindex` or `tune` by another process.
    """

    def __init__(self, named: Layers, store: Store) -> None:
        self.named = named
        self._store = store

    def recipe(self) -> Recipe | None:
        """How the documents are chunked and embedded. None until the knowledge base is created."""
        return self._stored().recipe

    def layers(self, options: Mapping[str, Any] | None = None) -> Layers:
        """Every origin's values, under the `options` of one call."""
        return self.resolve(options).layers

    def resolve(self, options: Mapping[str, Any] | None = None) -> Resolved:
        """The layers, with the recipe that they were read beside."""
        recipe, tuned = self._stored()
        layers = self.named.with_strongest("argument", options or {})
        if recipe is None:
            return Resolved(layers.with_preset(), None)
        layers = layers.without(RECORDED).with_weakest("knowledge base", recorded_settings(recipe))
        layers = layers.with_weakest("tuned", tuned).with_preset()
        if _CALIBRATED in tuned and layers.origin("min_confidence") == "default":
            return _with_calibration(layers, recipe, tuned[_CALIBRATED])
        return Resolved(layers, recipe)

    def disagreements(self) -> list[str]:
        """A message for each named setting that differs from the recorded one."""
        recipe = self.recipe()
        return disagreements(self.named, recipe) if recipe else []

    def store_tuned(self, values: Mapping[str, Any]) -> list[str]:
        """Store what `tune` chose. Returns a warning for each value that a named setting overrules."""
        unrecorded = {name: value for name, value in values.items() if name not in RECORDED}
        with self._store.write() as tx:
            tx.put_tuned_settings(tx.tuned_settings() | unrecorded)
        return self._overruled(values)

    def store_preset(self, preset: str) -> None:
        """Store a preset. If it is a new one, what `tune` stored goes, since that was measured with other models."""
        with self._store.write() as tx:
            if tx.tuned_settings().get("preset", "default") != preset:
                tx.put_tuned_settings({"preset": preset})

    def store_threshold(self, threshold: float) -> list[str]:
        """Store a calibrated `min_confidence` with the models that it is for. Returns a warning if it is overruled."""
        models = _confidence_models(self.layers().settings())
        self.store_tuned({_CALIBRATED: {"threshold": threshold, "models": models}})
        return self._overruled({"min_confidence": threshold})

    def forget(self, names: Collection[str]) -> None:
        """Drop named settings that a `reindex` has overruled."""
        self.named = self.named.without(names)

    def _overruled(self, values: Mapping[str, Any]) -> list[str]:
        named = self.named.values()
        return [
            f"The {self.named.origin(name)} sets `{name}` to {named[name]}. Take that out for {value} to hold."
            for name, value in values.items()
            if name in named and named[name] != value
        ]

    def _stored(self) -> _Stored:
        if not self._store.exists():
            return _Stored(None, {})
        with self._store.read() as snapshot:
            generation = snapshot.generation()
            return _Stored(generation.recipe if generation else None, snapshot.tuned_settings())


def _with_calibration(layers: Layers, recipe: Recipe, calibration: Mapping[str, Any]) -> Resolved:
    """Add the calibrated threshold, unless it was measured with other models than those in use."""
    in_use = _confidence_models(layers.settings())
    changed = [f"{role} {model}" for role, model in calibration["models"].items() if in_use.get(role) != model]
    if not changed:
        return Resolved(layers.with_weakest("calibrated", {"min_confidence": calibration["threshold"]}), recipe)
    warning = (
        f"min_confidence was calibrated with {' and '.join(changed)}. The models have changed, so the default "
        "is used. Run `openbook calibrate` again."
    )
    return Resolved(layers, recipe, [warning])


def _confidence_models(settings: Settings) -> dict[str, str]:
    """The names of the models that a confidence depends on, by role."""
    reranker = settings.reranker if settings.rerank else "none"
    models = {"embedder": settings.embedder, "reranker": reranker, "reader": settings.reader, "llm": settings.llm}
    return {role: model_name(model) for role, model in models.items()}
