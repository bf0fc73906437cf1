"""/v1/documents: list, read, replace, share and delete what is in the caller's view."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from starlette.exceptions import HTTPException

from openbook.api.backend_view import BackendView
from openbook.server.access import CallerDep, ViewDep
from openbook.server.fields import Contains, Limit, Offset, StrictModel
from openbook.server.replies import reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.types import Document, Report

NOT_FOUND = "There is no such document."  # also for one out of view, so that the two cannot be told apart
router = guarded_router("/v1/documents")


class NewDocument(StrictModel):
    text: str
    title: str = ""
    metadata: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    allow: list[str] | None = None
    """[] is everyone. By default a new document goes to the caller's groups, and a stored one keeps its own."""


class Sharing(StrictModel):
    allow: list[str]
    """[] is everyone."""


def list_page(view: BackendView, contains: str, offset: int, limit: int) -> dict[str, Any]:
    """One page of the documents in view, without their text."""
    documents, total = view.listing(contains, offset, limit)
    listed = [{"id": d.id, "title": d.title, "metadata": d.metadata, "allow": d.allow} for d in documents]
    next_offset = offset + limit if offset + limit < total else None
    return {"documents": listed, "total": total, "next_offset": next_offset}


def read_range(view: BackendView, doc_id: str, start: int, end: int | None) -> dict[str, Any]:
    """A document with only this range of its text."""
    document = view.get(doc_id)
    if document is None:
        raise HTTPException(404, NOT_FOUND)
    length = len(document.text)
    start = min(start, length)
    text = document.text[start:end]
    is_file = any(row.original_name is not None for row in view.catalog({"doc_id": document.id}))
    whole = {"length": length, "is_file": is_file}
    return vars(document) | {"text": text, "start": start, "end": start + len(text), **whole}


def unless_out_of_view(report: Report) -> Report:
    """The report of a caller's write. An id that is taken by a document out of view is a 404."""
    if report.failed:
        raise HTTPException(404, NOT_FOUND)
    return report


def report_json(report: Report) -> dict[str, Any]:
    """A report without `embedded` and `usage`, which would tell whether a document out of view has the same text."""
    return {name: value for name, value in vars(report).items() if name not in ("embedded", "usage")}


@router.get("")
@requires("read")
async def list_documents(
    request: Request,
    view: ViewDep,
    service: ServiceDep,
    contains: Annotated[Contains, Query(description="Only those with these words in their id or title.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """`documents` in order of id, without their text; their `total`; and `next_offset` if there are more."""
    return reply(await service.reads.call(request, lambda _: list_page(view, contains, offset, limit)))


@router.get("/{id:path}", response_model=Document)
@requires("read")
async def get_document(
    id: str,
    request: Request,
    view: ViewDep,
    service: ServiceDep,
    start: Offset = 0,
    end: Offset | None = None,
) -> Response:
    """A document, or a range of its characters, with `start`, `end` and its whole `length`."""
    return reply(await service.reads.call(request, lambda _: read_range(view, id, start, end)))


@router.put("/{id:path}")
@requires("write", "max_upload_mb")
async def put_document(
    id: str, body: NewDocument, request: Request, caller: CallerDep, service: ServiceDep
) -> Response:
    """Add or replace a document. It can be found when this returns."""
    document = Document(id, **vars(body))
    report = await service.writes.call(request, lambda _: service.kb.add_as(caller.actor, [document]))
    return reply(report_json(unless_out_of_view(report)))


@router.patch("/{id:path}")
@requires("write")
async def share_document(id: str, body: Sharing, request: Request, caller: CallerDep, service: ServiceDep) -> Response:
    """Change who may see a document that was uploaded or put. A source's documents follow that source's rules."""
    report = await service.writes.call(request, lambda _: service.kb.share_as(caller.actor, id, body.allow))
    return reply(report_json(unless_out_of_view(report)))


@router.delete("/{id:path}")
@requires("write")
async def delete_document(id: str, request: Request, caller: CallerDep, service: ServiceDep) -> Response:
    """Remove a document. A file of a synced folder comes back with the next sync."""
    report = await service.writes.call(request, lambda _: service.kb.remove_as(caller.actor, [id]))
    if not report.removed:
        raise HTTPException(404, NOT_FOUND)
    return reply(report_json(report))
