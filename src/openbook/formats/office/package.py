"""The ZIP of XML parts that Office Open XML, OpenDocument and EPUB files are."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, iterparse

from openbook.errors import ReadError
from openbook.formats import limits
from openbook.formats.office.refusals import damaged
from openbook.formats.options import ReadOptions

_MOST_NODES = 1_000_000  # held at once; the widest row that Excel writes has 50,000


class Link(NamedTuple):
    relation: str
    part: str


class Package:
    def __init__(self, data: bytes, options: ReadOptions) -> None:
        self.options = options
        with _as_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.entries = self._zip.infolist()
        # Part names ignore case, and some writers use backslashes.
        self._by_name = {entry.filename.replace("\\", "/").lower(): entry for entry in self.entries}
        # zipfile never unpacks more of an entry than the size stated for it.
        self.unpacked_size = sum(entry.file_size for entry in self.entries)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._by_name

    def read(self, part: str, max_bytes: int | None = None) -> bytes:
        entry = self._entry(part)
        with _as_damage(), self._zip.open(entry) as stream:
            return stream.read(entry.file_size if max_bytes is None else max_bytes)

    def check_cells(self, part: str, *marks: bytes) -> None:
        """Counts the bytes that mark a filled cell, which refuses a huge sheet far sooner than parsing it would."""
        cells = 0
        with _as_damage(), self._zip.open(self._entry(part)) as stream:
            while chunk := stream.read(2**22):
                cells += sum(map(chunk.count, marks))
                limits.check(cells, "max_cells", self.options)

    def elements(self, part: str, *names: str, opening: str = "") -> Iterator[tuple[str, Element]]:
        """Streams the outermost elements with these local names, and keeps none. No entity is fetched.

        Elements named `opening` are given as they open, for their attributes, and what is in them follows.
        """
        parents: list[Element] = []
        wanted: Element | None = None
        held = 0
        with _as_damage(), self._zip.open(self._entry(part)) as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    held += 1
                    if len(parents) > self.options.max_nesting or held > _MOST_NODES:
                        limits.check(len(parents), "max_nesting", self.options)
                        raise ReadError(f"has an element in {part} with too much in it to read. Split the file.")
                    if wanted is None and (name := local(element.tag)) in names:
                        wanted = element
                    elif wanted is None and name == opening:
                        yield name, element
                    continue
                parents.pop()
                if wanted is not None and element is wanted:
                    yield local(element.tag), element
                    wanted = None
                if wanted is None and parents:
                    parents[-1].remove(element)
                    held = 0

    def find(self, part: str, name: str) -> Iterator[Element]:
        """The elements of one name, in a part that may be missing."""
        if part in self:
            yield from (element for _, element in self.elements(part, name))

    def links(self, part: str = "") -> dict[str, Link]:
        """The parts that this one refers to, by relationship id. Those of "" are the package's own."""
        folder, name = posixpath.split(part)
        links = {}
        for link in self.find(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
                links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target.lstrip("/"))
        return links

    def linked(self, part: str, relation: str) -> list[str]:
        """The parts that this one refers to by a relation such as "styles"."""
        return [link.part for link in self.links(part).values() if link.relation == relation]

    @property
    def main_part(self) -> str:
        return next(iter(self.linked("", "officeDocument")), "")

    def repacked(self, replacements: Mapping[str, bytes]) -> bytes:
        """A copy, not compressed, with new content for some parts."""
        replaced = {part.lower(): content for part, content in replacements.items()}
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for name, entry in self._by_name.items():
                content = replaced[name] if name in replaced else self.read(name)
                archive.writestr(entry.filename.replace("\\", "/"), content)
        return copy.getvalue()

    def _entry(self, part: str) -> zipfile.ZipInfo:
        if part not in self:
            raise damaged(f"its part {part} is missing")
        return self._by_name[part.lower()]


def local(name: str) -> str:
    """A tag or attribute's name without its namespace, which differs between editions of these formats."""
    return name.rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    return {local(name): value for name, value in element.items()}


def relationship_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def run_text(element: Element) -> str:
    """The text of a Word or DrawingML paragraph, on one line. Deleted text and field codes have other tags."""
    for parent in element.iter():
        if local(parent.tag) == "ruby":  # the reading that is printed over a word
            parent[:] = [child for child in parent if local(child.tag) != "rt"]
    pieces = (
        (node.text or "") if local(node.tag) == "t" else " "
        for node in element.iter()
        if local(node.tag) in ("t", "tab", "ptab", "br", "p")
    )
    return " ".join("".join(pieces).split())


def odf_text(element: Element) -> str:
    """The text of an OpenDocument element, on one line."""
    for node in element.iter():
        if local(node.tag) in ("p", "h", "s", "tab", "line-break"):
            node.text = f" {node.text or ''}"
    return " ".join("".join(element.itertext()).split())


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ParseError) as error:
        raise damaged(error) from error
