"""/v1/admin: sources, gaps, complaints, usage and the audit log. An admin sees no more documents than their groups."""

from dataclasses import asdict
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import Field
from starlette.exceptions import HTTPException

from openbook.activity.gaps import find_gaps
from openbook.activity.usage import usage_by_day
from openbook.core.activity import AuditEvent, ComplaintState
from openbook.server.access import CallerDep, ViewDep
from openbook.server.fields import Limit, Offset, StrictModel, page_of
from openbook.server.replies import as_json, reply
from openbook.server.rights import guarded_router, requires
from openbook.server.service import ServiceDep

router = guarded_router()


class Dismissal(StrictModel):
    ids: Annotated[list[str], Field(max_length=5000, description="A gap's `ids`.")]


class Review(StrictModel):
    state: ComplaintState


@router.get("/v1/admin/sources")
@requires("admin")
async def list_sources(request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """Each source's state and the files that it left out. `syncing` is the progress of a sync that was asked for."""
    progress = dict(service.syncs.progress)  # before the states, so that one which ends meanwhile is polled again
    states = await service.reads.call(request, lambda _: view.source_states())
    sources = [
        asdict(state)
        | {"error": state.error or service.syncs.errors.get(state.name), "syncing": progress.get(state.name)}
        for state in states
    ]
    return reply({"sources": sources})


@router.post("/v1/admin/sources/{name}/sync", status_code=202)
@requires("admin")
async def sync_source(name: str, request: Request, caller: CallerDep, view: ViewDep, service: ServiceDep) -> Response:
    """Start a sync by the source's stored rules."""

    def address() -> str:
        if all(state.name != name for state in view.source_states()):
            raise HTTPException(404, "There is no such source.")
        with view.snapshot() as snapshot:
            return snapshot.sources()[name].address

    if not (found := await service.reads.call(request, lambda _: address())):
        raise HTTPException(409, "A program of your own feeds this source, and only that can sync it.")
    service.syncs.start(name, found, caller.name)
    return reply({"syncing": name}, 202)


@router.get("/v1/admin/gaps")
@requires("admin")
async def list_gaps(request: Request, service: ServiceDep, offset: Offset = 0, limit: Limit = 100) -> Response:
    """The questions that went unanswered, grouped by meaning, the most asked first. Nobody's name is kept with them."""
    kb, days = service.kb, service.settings.keep_questions_days
    gaps = await service.queries.call(request, lambda _: find_gaps(kb.store, kb.embedder(), days))
    return reply(page_of("gaps", gaps, offset, limit))


@router.post("/v1/admin/gaps/dismiss")
@requires("admin")
def dismiss_gap(body: Dismissal, caller: CallerDep, service: ServiceDep) -> Response:
    """Erase a gap's questions, once it is filled or is not worth filling."""
    with service.kb.store.activity(writes=True) as activity:
        activity.erase_questions(body.ids)
        activity.put_events([AuditEvent(caller.name, "dismissed_gap")])
    return reply({"dismissed": True})


@router.get("/v1/admin/feedback")
@requires("admin")
async def list_complaints(
    request: Request,
    view: ViewDep,
    service: ServiceDep,
    state: ComplaintState | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """Complaints, the newest first, with the right `answer` and the one that was `given`, unless `restricted`."""
    complaints = await service.reads.call(request, lambda _: view.complaints().listed(state))
    return reply(page_of("feedback", complaints, offset, limit))


@router.get("/v1/admin/feedback/export", response_class=Response)
@requires("admin")
async def export_test_set(request: Request, view: ViewDep, service: ServiceDep) -> Response:
    """The accepted complaints, as a question file for `openbook eval`."""
    rows = await service.reads.call(request, lambda _: view.complaints().test_set())
    headers = {"Content-Disposition": 'attachment; filename="test-questions.jsonl"'}
    return Response("".join(f"{as_json(row)}\n" for row in rows), headers=headers, media_type="application/jsonl")


@router.patch("/v1/admin/feedback/{id}")
@requires("admin")
def review_complaint(id: str, body: Review, caller: CallerDep, view: ViewDep) -> Response:
    """Accept a complaint into the test set, dismiss it, or open it again."""
    if not view.complaints().set_state(id, body.state, caller.name):
        raise HTTPException(404, "There is no such complaint.")
    return reply({"id": id, "state": body.state})


@router.get("/v1/admin/usage")
@requires("admin")
async def usage(service: ServiceDep, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    """Questions by outcome, their latency, tokens and cost: for each of the last `days` in UTC, and in `total`."""
    by_day, total = await to_thread.run_sync(usage_by_day, service.kb.store, days)
    return reply({"days": [{"day": day, **asdict(totals)} for day, totals in by_day.items()], "total": total})


@router.get("/v1/admin/audit")
@requires("admin")
async def audit(
    request: Request, view: ViewDep, service: ServiceDep, offset: Offset = 0, limit: Limit = 100
) -> Response:
    """Writes, changes of access and sign-ins, the newest first. `subject` is null for what is out of view."""
    events = await service.reads.call(request, lambda _: view.audit_log(offset, limit + 1))
    return reply({"events": events[:limit], "next_offset": offset + limit if len(events) > limit else None})


@router.get("/metrics", response_class=Response)
@requires("admin")
def metrics(view: ViewDep, service: ServiceDep) -> Response:
    """For Prometheus."""
    # A source that is one file is named by its document's id, which may be out of this caller's view.
    sources = [source for source in service.kb.status().sources if source.kind != "file"]
    text = service.metrics.exposition(view.status(), sources, service.queries.in_flight)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
