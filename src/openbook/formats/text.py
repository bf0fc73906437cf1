"""Reads plain text, which stays as written."""

from openbook.formats.content import Content
from openbook.formats.encoding import decode
from openbook.formats.markup import opening_heading


def parse(data: bytes, password: str | None) -> Content:
    text, warnings = decode(data)
    return Content(text, opening_heading(text), warnings=warnings)
