"""Imports a part whose packages come with an extra."""

from importlib import import_module
from types import ModuleType

from openbook.errors import OpenbookError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise OpenbookError(
            f"""This needs the `{extra}` extra ({error}). In Openbook's clone, run: pip install ".[{extra}]\""""
        ) from error
