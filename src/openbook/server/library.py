"""What the page shows before a question is asked: who the caller is, the library's tree, and what to ask."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from openbook.api import library
from openbook.api.backend_view import BackendView
from openbook.core.paths import name_of, parent_of
from openbook.core.records import CatalogRow
from openbook.core.validation import MAX_ID_CHARS
from openbook.server.access import CallerDep, ViewDep
from openbook.server.fields import Contains, Limit, Offset, page_of
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep

router = guarded_router("/v1")


def row_json(row: CatalogRow) -> dict[str, Any]:
    """A document as the library lists it."""
    path = library.path_of(row)
    return {
        "id": row.id,
        "name": name_of(path),
        "folder": parent_of(path),
        "title": row.title,
        "source": row.source,
        "uploader": row.uploader,
        "stored": row.stored,
        "allow": row.allow,
        "is_file": row.original_name is not None,
        "is_upload": library.is_upload(row),
    }


@router.get("/me")
@requires("read")
async def me(caller: CallerDep, service: ServiceDep) -> Response:
    """The caller and their rights. `groups` is null for the owner of a server with no keys, who sees everything."""
    settings = service.settings
    return reply(
        {
            "name": caller.name,
            "kind": caller.kind,
            "groups": caller.groups,
            "write": caller.may_write,
            "admin": caller.is_admin,
            "notice": caller.notice,
            "keep_questions_days": settings.keep_questions_days,
            "max_upload_mb": settings.max_upload_mb,
            "indexing": service.indexing,
            "has_widget": bool(settings.widget_origins),
        }
    )


@router.get("/library")
@requires("read")
async def list_folder(
    request: Request,
    view: ViewDep,
    service: ServiceDep,
    folder: Annotated[str, Query(max_length=MAX_ID_CHARS)] = "",
    contains: Annotated[Contains, Query(description="List the documents with these words, from all folders.")] = "",
    order: library.Order = "name",
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """A folder's `folders`, each with the `where` for asking within it, and a page of its own `documents`."""

    def listed() -> dict[str, Any]:
        rows = view.catalog()
        folders, documents = (
            ([], library.matching(rows, contains)) if contains.strip() else library.contents(rows, folder)
        )
        page = page_of("documents", library.in_order(documents, order), offset, limit)
        return page | {"documents": [row_json(row) for row in page["documents"]], "folders": folders}

    return reply(await service.reads.call(request, lambda _: listed()))


@router.get("/overview")
@requires("read")
async def overview(request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """How many `documents` are in view, their top `folders`, and `suggestions` of what to ask."""
    return reply(await service.reads.call(request, lambda _: _overview(view)))


def _overview(view: BackendView) -> dict[str, Any]:
    rows = view.catalog()
    return {"documents": len(rows), "folders": library.contents(rows, "")[0], "suggestions": view.suggestions()}
