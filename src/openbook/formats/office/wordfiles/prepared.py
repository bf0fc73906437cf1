"""A file made ready for anydoc, and the text in it that anydoc will not give."""

from dataclasses import dataclass, field

from openbook.formats.office.opening import OfficeFile


@dataclass
class Prepared:
    file: OfficeFile
    edited_parts: dict[str, bytes] = field(default_factory=dict)
    text_boxes: list[str] = field(default_factory=list)
    margins: list[str] = field(default_factory=list)
    """The lines of page headers and footers."""
    title: str = ""
    """The paragraph that has the Title style."""
    has_comments: bool = False
    warnings: list[str] = field(default_factory=list)
