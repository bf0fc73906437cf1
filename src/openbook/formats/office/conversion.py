"""Has anydoc parse a file. Only `to_document` is called, which never leaves the machine."""

import re
from collections.abc import Mapping

import anydoc

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats.office.limits import damaged
from openbook.formats.office.opening import OfficeFile, locked_for_good
from openbook.formats.office.package import Package

_MEDIA = re.compile(
    r"(?:^|/)(?:media|embeddings|fonts|pictures)/.*(?<!html)(?<!\.xml)(?<!\.htm)(?<!\.rels)$"
    r"|\.(?:png|jpe?g|gif|bmp|tiff?|mp[34])$",
    re.IGNORECASE,
)
# These limits are built into anydoc.
_MOST_PART_BYTES = 128 * 2**20
_MOST_BYTES = 512 * 2**20
_SETTING_BY_WORD = {"depth": "max_nesting", "expansion": "max_cells", "grid": "max_cells"}


def convert(file: OfficeFile, edited_parts: Mapping[str, bytes] | None = None) -> anydoc.Document:
    data = file.data
    if file.package:
        # anydoc holds every picture in memory, and refuses a file that has many.
        media = {entry.filename: b"\0" for entry in file.package.entries if _MEDIA.search(entry.filename)}
        data = file.package.repacked({**media, **(edited_parts or {})})
    try:
        return anydoc.to_document(data, file.format)
    except anydoc.EncryptedError as error:
        raise locked_for_good() from error
    except anydoc.ResourceLimitError as error:
        raise _past_fixed_limit(error.limit) from error
    except anydoc.UnsupportedError as error:
        raise UnsupportedFileError(f"is in a format that is not read ({error}). Save it in a newer one.") from error
    except anydoc.ConvertError as error:
        raise damaged(error) from error


def check_size(package: Package | None) -> None:
    """Refuses what anydoc would, before any of it is unpacked."""
    sizes = [entry.file_size for entry in package.entries if not _MEDIA.search(entry.filename)] if package else []
    if max(sizes, default=0) > _MOST_PART_BYTES or sum(sizes) > _MOST_BYTES:
        raise _past_fixed_limit("unpacked size")


def _past_fixed_limit(limit: str) -> ReadError:
    setting = next((setting for word, setting in _SETTING_BY_WORD.items() if word in limit), "max_unpacked_mb")
    return ReadError(f"is past a fixed limit for its format ({limit}), which {setting} cannot raise. Split the file.")
