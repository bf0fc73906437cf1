"""The documents in a view as a tree of folders, which can be filtered and sorted."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from openbook.core.paths import is_under, joined, name_of, parent_of, path_from
from openbook.core.records import CatalogRow
from openbook.text.words import folded, has_words

UPLOADS = "uploads"
Order: TypeAlias = Literal["name", "newest", "oldest", "uploader"]


@dataclass(frozen=True)
class Folder:
    path: str
    name: str
    documents: int
    where: dict[str, Any]
    """The filter for asking within it."""


def is_upload(row: CatalogRow) -> bool:
    return row.source is None and row.id.startswith(f"{UPLOADS}/")


def path_of(row: CatalogRow) -> str:
    """Where a document stands in the tree: at its id, but for an upload, whose id has a folder for its audience."""
    if is_upload(row):
        return joined(UPLOADS, row.original_name or name_of(row.id))
    return "/".join(filter(None, row.id.split("/")))  # an id may be a URL, with empty parts


def matching(rows: Iterable[CatalogRow], words: str) -> list[CatalogRow]:
    """The documents with each of these words in their id, path or title, whatever its case and accents."""
    return [row for row in rows if has_words(f"{row.id} {path_of(row)} {row.title}", words)]


def contents(rows: Iterable[CatalogRow], folder: str) -> tuple[list[Folder], list[CatalogRow]]:
    """The folders in a folder, by name, and the documents that lie directly in it."""
    documents, inside = [], defaultdict(list)
    for row in rows:
        parent = parent_of(path_of(row))
        if parent == folder:
            documents.append(row)
        elif is_under(parent, folder):
            inside[path_from(folder, parent).partition("/")[0]].append(row)
    folders = []
    for name in sorted(inside, key=folded):
        path = joined(folder, name)
        folders.append(Folder(path, name, len(inside[name]), _where(path, inside[name])))
    return folders, documents


def in_order(rows: Iterable[CatalogRow], order: Order) -> list[CatalogRow]:
    by_name = sorted(rows, key=lambda row: folded(name_of(path_of(row))))
    if order == "uploader":
        return sorted(by_name, key=lambda row: (row.uploader is None, folded(row.uploader or "")))
    if order == "name":
        return by_name
    return sorted(by_name, key=lambda row: row.stored or "", reverse=order == "newest")


def _where(folder: str, rows: list[CatalogRow]) -> dict[str, Any]:
    """A filter on ids for a folder's documents."""
    if not all(row.id.startswith(f"{folder}/") for row in rows) or (folder != UPLOADS and any(map(is_upload, rows))):
        return {"doc_id": {"$in": [row.id for row in rows]}}
    return {"doc_id": {"$gte": f"{folder}/", "$lt": f"{folder}0"}}  # "0" is the character after "/"
