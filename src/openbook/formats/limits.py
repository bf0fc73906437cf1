"""Refuses a file that is past a limit, and names the setting that raises it."""

from openbook.errors import ReadError
from openbook.formats.options import ReadOptions

MEGABYTE = 1_000_000

_UNITS = {
    "max_file_mb": "MB",
    "max_unpacked_mb": "MB once unpacked",
    "max_pages": "pages",
    "max_cells": "cells or values",
    "max_pixels": "pixels in one image",
    "max_nesting": "levels of nesting",
}


def check(amount: float, setting: str, options: ReadOptions) -> None:
    """Raise ReadError if `amount` is over the limit that `setting` names."""
    limit = getattr(options, setting)
    if amount > limit:
        raise ReadError(f"has more than {limit:,.12g} {_UNITS[setting]}. Raise {setting}, or split the file.")


def check_count(count: int, unit: str, options: ReadOptions) -> None:
    """Raise ReadError if an archive has too many members, or a mailbox too many messages. They count as pages do."""
    if count > options.max_pages:
        raise ReadError(f"has more than {options.max_pages:,} {unit}. Raise max_pages, or split the file.")
