"""Reads a zip archive as one document, with each member under its name. A sync makes a document of each instead."""

from openbook.errors import ReadError, UnsupportedFileError
from openbook.formats import heartbeat
from openbook.formats.archives.zip import ZipArchive
from openbook.formats.content import Content
from openbook.formats.dispatch import parse_inner
from openbook.formats.markup import demoted
from openbook.formats.options import ReadOptions


def parse(data: bytes, options: ReadOptions) -> Content:
    archive = ZipArchive(data, options)
    sections, warnings = [], []
    for path in archive.paths:
        try:
            content = parse_inner(archive.read(path), options)
        except ReadError as error:
            warnings.append(f"A member was not read: {path} {error.reason}")
            continue
        finally:
            heartbeat.beat()
        sections.append(f"# {path}\n\n{demoted(content.text.strip(), 1)}")
        warnings += [f"In {path}: {warning}" for warning in content.warnings]
    if not sections:
        raise UnsupportedFileError(f"has no member that can be read. {' '.join(warnings[:3])}")
    return Content("\n\n".join(sections), warnings=warnings)
