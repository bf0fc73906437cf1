"""Where a setting's value comes from: a stack of origins, in which the strongest that has a value wins."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from openbook.config import toml_file
from openbook.config.presets import PRESETS
from openbook.config.settings import FIELDS, Settings, checked, suggestion

_VARIABLE_PREFIX = "OPENBOOK_"
_NOT_SETTINGS = ("OPENBOOK_KB", "OPENBOOK_DEBUG", "OPENBOOK_KEY", "OPENBOOK_PASSWORD", "OPENBOOK_OIDC_CLIENT_SECRET")


@dataclass(frozen=True)
class Layers:
    """Values by where they came from, the strongest first."""

    by_origin: dict[str, dict[str, Any]]

    @classmethod
    def named_by_user(cls, arguments: Mapping[str, Any]) -> Layers:
        """These arguments, then the environment, then openbook.toml."""
        return cls(
            {
                "argument": checked(arguments),
                "environment": _read_environment(),
                toml_file.FILE_NAME: toml_file.read_settings(),
            }
        )

    def with_strongest(self, origin: str, values: Mapping[str, Any]) -> Layers:
        """Add values that overrule all others."""
        strongest = self.by_origin.get(origin, {}) | dict(values)
        others = {other: layer for other, layer in self.by_origin.items() if other != origin}
        return Layers({origin: strongest, **others})

    def with_weakest(self, origin: str, values: Mapping[str, Any]) -> Layers:
        """Add values that all others overrule. Any that is no setting is left out."""
        weakest = {name: value for name, value in values.items() if name in FIELDS}
        return Layers({**self.by_origin, origin: weakest})

    def with_preset(self) -> Layers:
        """Add the values of the preset that these layers name, as the weakest."""
        preset = self.values().get("preset", "default")
        return self if preset == "default" else self.with_weakest(f"preset {preset}", PRESETS[preset])

    def without(self, names: Collection[str]) -> Layers:
        """Drop these settings from every layer."""
        by_origin = {}
        for origin, values in self.by_origin.items():
            by_origin[origin] = {name: value for name, value in values.items() if name not in names}
        return Layers(by_origin)

    def values(self) -> dict[str, Any]:
        """The winning value of each setting that has one in any layer."""
        winning: dict[str, Any] = {}
        for values in reversed(self.by_origin.values()):
            winning |= values
        return winning

    def origin(self, name: str) -> str:
        """Where this setting's winning value came from."""
        for origin, values in self.by_origin.items():
            if name in values:
                return origin
        return "default"

    def settings(self) -> Settings:
        """The winning values, and the defaults for the rest."""
        return Settings(**self.values())


def _read_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, value in os.environ.items():
        if not variable.startswith(_VARIABLE_PREFIX) or variable in _NOT_SETTINGS or not value:
            continue
        name = variable.removeprefix(_VARIABLE_PREFIX).lower()
        if name in FIELDS:
            values |= checked({name: value}, variable)
        else:
            logging.getLogger("openbook").warning("%s is not a setting, and is ignored. %s", variable, suggestion(name))
    return values
