"""Makes the pool that parses files on this machine."""

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from openbook.config.settings import FIELDS, Settings
from openbook.core.cpu import usable_cores
from openbook.errors import InputError

if TYPE_CHECKING:
    from openbook.formats.workers import ParserPool


def file_parsers(
    settings: Settings, formats: Mapping[str, Any], password: str | None, *, defers_ocr: bool = False
) -> "ParserPool":
    """The built-in parsers and the user's own `formats`, under the settings' limits."""
    from openbook.formats.options import ReadOptions
    from openbook.formats.workers import ParserPool

    if not isinstance(password, str | None):
        raise InputError("`password` must be a string.")
    limits = {field.name: getattr(settings, field.name) for field in fields(ReadOptions) if field.name in FIELDS}
    options = ReadOptions(password or os.environ.get("OPENBOOK_PASSWORD"), defers_ocr, **limits)
    return ParserPool(options, formats, workers=settings.workers or usable_cores(), timeout=settings.read_timeout)
