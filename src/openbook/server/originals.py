"""/v1/originals, /v1/texts and /v1/pages: a document in the caller's view as a file, and as pictures of its pages."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar
from urllib.parse import quote

from fastapi import Query, Request, Response
from starlette.exceptions import HTTPException

from openbook.core.paths import name_of
from openbook.errors import InputError, OriginalChangedError, SourceError
from openbook.server.access import ViewDep
from openbook.server.fields import MAX_OFFSET, Offset
from openbook.server.replies import log
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep
from openbook.text.words import well_formed
from openbook.types import Original

T = TypeVar("T")
Offsets = Annotated[list[Offset] | None, Query(max_length=200)]
router = guarded_router("/v1")


@router.get("/originals/{id:path}", response_class=Response)
@requires("read")
async def get_original(id: str, request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """The file as it was indexed, as a download. 409 if it was not kept, and has changed at its source."""
    original = await service.downloads.call(request, lambda _: _fetched(partial(view.original, id), "file"))
    return _download(original)


@router.get("/texts/{id:path}", response_class=Response)
@requires("read")
async def get_text(id: str, request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """A document's stored text, as a download. It is all there is of one that was never a file."""
    document = await service.reads.call(request, lambda _: _fetched(partial(view.get, id), "document"))
    name = f"{name_of(document.id).removesuffix('.md')}.md"
    return _download(Original(name, "text/markdown; charset=utf-8", well_formed(document.text).encode()))


@router.get("/pages/{id:path}", response_class=Response)
@requires("read")
async def get_page(
    id: str,
    request: Request,
    view: ViewDep,
    service: ServiceDep,
    page: Annotated[int | None, Query(ge=1, le=MAX_OFFSET, description="By default, the one with `start`.")] = None,
    start: Offsets = None,
    end: Offsets = None,
) -> Response:
    """A PNG of one page of a PDF or a scan, with the text from `start` to `end` highlighted. Those may be repeated."""
    if len(start or ()) != len(end or ()):
        raise InputError("Give an `end` for each `start`.")
    draw = partial(view.page, id, page, list(zip(start or (), end or (), strict=True)))
    picture = await service.downloads.call(request, lambda _: _fetched(draw, "page"))
    headers = {} if picture.highlight_top is None else {"X-Openbook-Highlight-Top": f"{picture.highlight_top:.3f}"}
    return Response(picture.png, headers=headers, media_type="image/png")


def _download(original: Original) -> Response:
    headers = {
        "Content-Type": original.media_type,  # as it is, since the charset of a file is not known
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(original.name, safe='')}",
    }
    return Response(original.data, headers=headers)


def _fetched(fetch: Callable[[], T | None], what: str) -> T:
    try:
        found = fetch()
    except OriginalChangedError as error:
        raise HTTPException(409, str(error)) from None
    except (SourceError, InputError) as error:  # their words are for the owner, and name addresses and settings
        log.warning("An original could not be fetched: %s", error)
        raise HTTPException(502, "The place where this file lives cannot be reached. Try again later.") from None
    if found is None:
        raise HTTPException(404, f"There is no such {what}.")  # also for one out of view
    return found
