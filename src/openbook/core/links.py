"""Tells the entries of a folder that stand for another path."""

import os

_NAME_SURROGATE = 0x2000_0000  # set in such reparse tags, and not in OneDrive's


def is_link(entry: os.DirEntry[str]) -> bool:
    """Whether it is a symlink, or a junction, which Python takes for a plain folder."""
    on_windows = entry.stat(follow_symlinks=False) if os.name == "nt" else None
    return entry.is_symlink() or bool(getattr(on_windows, "st_reparse_tag", 0) & _NAME_SURROGATE)
