"""Imports a part whose packages come with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from openbook.errors import InputError, OpenbookError


def import_extra(module: str, extra: str, error_type: type[OpenbookError] = InputError) -> ModuleType:
    """Import a module, or raise an error that says how to install the extra that it needs."""
    with extra_needed(extra, error_type):
        return import_module(module)


@contextmanager
def extra_needed(extra: str, error_type: type[Exception] = ImportError) -> Iterator[None]:
    """Say how to install the extra, if an import in the block fails."""
    try:
        yield
    except ImportError as error:
        remedy = f'pip install ".[{extra}]"'
        raise error_type(f"This needs the `{extra}` extra ({error}). In Openbook's clone, run: {remedy}") from error
