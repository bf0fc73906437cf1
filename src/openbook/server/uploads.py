"""/v1/files: reads uploaded files, and stores them with their text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import File, Form, Request, Response, UploadFile
from starlette.exceptions import HTTPException

from openbook.access.callers import Caller
from openbook.api.backend import Backend
from openbook.api.library import UPLOADS, is_upload, path_of
from openbook.core.paths import joined, name_of, parent_of, path_from
from openbook.core.records import CatalogRow, Entry, Rule
from openbook.core.validation import checked_groups, checked_metadata, checked_name
from openbook.errors import InputError, ReadError
from openbook.indexing.digests import bytes_digest
from openbook.server.access import CallerDep
from openbook.server.documents import NOT_FOUND, report_json, unless_out_of_view
from openbook.server.library import row_json
from openbook.server.placing import IfExists, NameTakenError, Place, Placer, name_in, parts_of
from openbook.server.replies import error_json, reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import Service, ServiceDep
from openbook.sources.uploads import Upload
from openbook.types import Problem, Report

_MAX_FILES = 100
_HIDDEN = "is a hidden file. Those often hold passwords, so it was left out. Rename it if it is a document."
_REPEATED = "is the name of an earlier file in this upload. Rename one."
router = guarded_router("/v1")


@dataclass(frozen=True)
class _Options:
    rule: Rule
    folder: str
    if_exists: IfExists | None
    replaces: str | None
    password: str | None


@router.post("/files")
@requires("write", "max_upload_mb")
async def upload_files(
    request: Request,
    caller: CallerDep,
    service: ServiceDep,
    file: Annotated[list[UploadFile], File(max_length=_MAX_FILES)],
    allow: Annotated[list[str] | None, Form(description="Groups, or a JSON list. [] is everyone.")] = None,
    metadata: Annotated[str, Form(description="A JSON object.")] = "{}",
    folder: Annotated[str, Form(max_length=1000, description="A folder among the uploads.")] = "",
    if_exists: Annotated[
        IfExists | None, Form(description="If an upload in view has the name. `ask` is a 409.")
    ] = None,
    replaces: Annotated[str | None, Form(description="The id of the upload that the file is a new version of.")] = None,
    password: Annotated[str | None, Form(description="Opens locked files, and is not stored.")] = None,
) -> Response:
    """Add files, for the caller's groups unless `allow` says otherwise. They can be found when this returns."""
    groups = _parse_allow(allow)
    given_metadata = checked_metadata(_parse_json(metadata, "metadata"), "this upload")
    if groups is not None:
        groups = checked_groups(groups, "allow")
    if replaces and len(file) > 1:
        raise InputError("`replaces` is for one file. Send each new version by itself.")
    options = _Options(Rule(groups, given_metadata), "/".join(parts_of(folder)), if_exists, replaces, password)
    try:
        report = await service.writes.call(request, lambda _: _add(service, caller, file, options))
    except NameTakenError as error:
        message = "An upload has this name already. Send `if_exists` as replace or keep_both."
        return reply(error_json(HTTPException(409, message)) | {"existing": [*map(row_json, error.existing)]}, 409)
    return reply(report_json(report))


def _add(service: Service, caller: Caller, files: Sequence[UploadFile], options: _Options) -> Report:
    """Parse and store the files. One that is not taken is listed as failed, and it is an error if none is taken."""
    kb = service.kb
    uploads: dict[str, Upload] = {}
    places, refused = [], []
    paths = [checked_name(joined(options.folder, name_in(file.filename)), "a file's name") for file in files]
    with service.upload_names.held(paths):
        for path, file in zip(paths, files, strict=True):
            if any(part.startswith(".") for part in path.split("/")):
                refused.append(Problem(name_of(path), _HIDDEN))
            elif (place := _place(kb, caller, path, file, options)).doc_id in uploads:
                refused.append(Problem(name_of(path), _REPEATED))
            else:
                places.append(place)
                uploads[place.doc_id] = Upload(place.path, file.file)
        report, unreadable = kb.upload_as(caller.actor, uploads, options.rule, options.password)
    failed = [Problem(name_of(uploads[problem.path].path), problem.reason) for problem in unreadable]
    if len(failed) == len(uploads):
        raise ReadError(" ".join(f"{problem.path} {problem.reason}" for problem in failed + refused))
    stored = {*report.added, *report.updated, *report.unchanged}
    if copies := [doc_id for place in places if place.doc_id in stored for doc_id in place.also_replaces]:
        report.removed += kb.remove_as(caller.actor, copies).removed
    return replace(unless_out_of_view(report), failed=failed + refused)


def _place(kb: Backend, caller: Caller, path: str, file: UploadFile, options: _Options) -> Place:
    view = kb.within(caller.groups)
    if options.replaces:
        old = next(filter(is_upload, view.catalog({"doc_id": options.replaces})), None)
        if old is None:
            raise HTTPException(404, NOT_FOUND)
        return Place(old.id, joined(parent_of(path_from(UPLOADS, path_of(old))), name_of(path)))
    audience = (caller.groups or ()) if options.rule.allow is None else options.rule.allow
    uploads = view.catalog({"doc_id": {"$gte": f"{UPLOADS}/", "$lt": f"{UPLOADS}0"}})
    placer = Placer(uploads, audience, is_taken=lambda doc_id: _entry(kb, doc_id) is not None)
    return placer.place(path, options.if_exists, partial(_is_own_copy, kb, caller, file))


def _is_own_copy(kb: Backend, caller: Caller, file: UploadFile, row: CatalogRow) -> bool:
    entry = _entry(kb, row.id)
    if entry is None or entry.original is None or row.uploader != caller.name:
        return False
    digest = bytes_digest(file.file.read())
    file.file.seek(0)
    return entry.original.digest == digest


def _entry(kb: Backend, doc_id: str) -> Entry | None:
    with kb.snapshot() as snapshot:
        return snapshot.entry(doc_id)


def _parse_allow(values: list[str] | None) -> Any:
    """The groups in a form's `allow` fields: one in each, or a JSON list in the only one."""
    if values and len(values) == 1 and values[0].startswith("["):
        return _parse_json(values[0], "allow")
    return values


def _parse_json(text: str, field: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"`{field}` is not valid JSON. Put keys and strings in double quotes.") from error
