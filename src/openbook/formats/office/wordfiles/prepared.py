"""A file made ready for anydoc, and the text in it that anydoc will not give."""

import re
from dataclasses import dataclass, field

from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.wordfiles.comments import Comment

FIELDS_UNREAD = "The state of its tick boxes and drop-downs was not read. Save it as DOCX."
INSERT_MARK = "\ufdd7"
_UNREAD_FIELDS = {
    re.compile("FORMCHECKBOX|FORMDROPDOWN"): FIELDS_UNREAD,
    re.compile(r"\(\\s\\up ?\d+\("): "Words with ruby text over them were not read. Save it as DOCX.",
}


@dataclass
class Prepared:
    file: OfficeFile
    edited_parts: dict[str, bytes] = field(default_factory=dict)
    text_boxes: list[str] = field(default_factory=list)
    margins: list[str] = field(default_factory=list)
    """The lines of page headers and footers."""
    title: str = ""
    """The paragraph that has the Title style."""
    comments: dict[str, Comment] = field(default_factory=dict)
    """By the key that their marks in the edited parts have."""
    inserts: list[str] = field(default_factory=list)
    """The Markdown of the files inserted in it, which goes in place of INSERT_MARK and its index."""
    warnings: list[str] = field(default_factory=list)


def unread_field_warnings(source: str) -> list[str]:
    """Warnings about the fields of a DOC or RTF file that show something other than their stored result."""
    return [warning for code, warning in _UNREAD_FIELDS.items() if code.search(source)]
