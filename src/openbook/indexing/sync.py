"""Brings the knowledge base in line with a folder, a file or an iterable of documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from openbook.arguments import checked_document
from openbook.errors import InputError, ReadError, UnsupportedFileError
from openbook.indexing.embedding import embed_pending
from openbook.indexing.job import Job
from openbook.indexing.moves import rules_that_follow
from openbook.indexing.rules import allow_over, is_under, path_in, register, with_rules
from openbook.indexing.sources import file_id, find_source, lone_files_in
from openbook.indexing.walk import File, list_files
from openbook.indexing.writing import Incoming, remove_documents, write_documents
from openbook.records import Entry, Rule, Source
from openbook.types import Document, Problem, Report

_FEW_DOCUMENTS = 20


@dataclass(frozen=True)
class SyncOptions:
    name: str | None = None
    rule: Rule = Rule()  # noqa: RUF009 (it is frozen)
    base_url: str | None = None
    force: bool = False


def add_documents(job: Job, documents: Iterable[Document]) -> None:
    checked = (Incoming(checked_document(document)) for document in documents)
    # A list is checked whole before anything changes. A generator may be larger than memory.
    total = len(documents) if isinstance(documents, Sequence) else None
    write_documents(job, _counted(job, checked if total is None else list(checked), total))


def sync_documents(job: Job, documents: Iterable[Document], options: SyncOptions) -> None:
    if (name := options.name) is None:
        raise InputError('Syncing documents needs a name for their source, such as name="helpdesk".')
    source = _sources(job).get(name, Source(name, "iterable"))
    if source.kind != "iterable":
        raise InputError(f"The name {name!r} is taken by {source.path}. Give these documents another.")
    if isinstance(documents, Sequence):
        documents = [checked_document(document) for document in documents]
    stored, seen = _entries(job, name), set()

    def incoming() -> Iterator[Incoming]:
        for document in map(checked_document, documents):
            seen.add(document.id)
            yield Incoming(document, name)

    _register(job, source, {"": options.rule}, options)
    write_documents(job, _counted(job, incoming(), len(documents) if isinstance(documents, Sequence) else None))
    gone = [entry for entry in stored if entry.id not in seen]
    _refuse_mass_removal(source, gone, stored, options)
    remove_documents(job, [entry.id for entry in gone], source=name)
    _record(job, source, "", job.report.failed, [])


def sync_path(job: Job, path: Path, options: SyncOptions) -> None:
    sources, report = _sources(job), job.report
    source, inside = find_source(sources, path, options.name)
    if job.store.folder and Path(source.path, inside).is_relative_to(job.store.folder):
        raise InputError(f"{path} is the knowledge base's own folder. Keep the documents in another.")
    rules = _rules_of_lone_files(job, sources, source) | ({inside: options.rule} if options.rule != Rule() else {})
    ruled = with_rules(source, rules)
    listing = list_files(ruled, inside, job.files, job.store.folder)
    stored = {entry.id: entry for entry in _entries(job, source.name)}
    gone = [
        entry
        for entry in stored.values()
        if entry.id not in listing.files
        and is_under(path_in(source, entry.id), inside)
        and not any(is_under(entry.id, problem.path) for problem in listing.unreadable)
    ]
    _refuse_mass_removal(source, gone, list(stored.values()), options)
    new = [file for file in listing.files.values() if file.id not in stored]
    _register(job, source, rules_that_follow(job, ruled, list(stored.values()), gone, new) | rules, options)

    same = {file.id for file in listing.files.values() if _is_unchanged(file, stored.get(file.id))}
    changed = [file for file in listing.files.values() if file.id not in same]
    report.unchanged += sorted(same)
    earlier_failures, earlier_skips = len(report.failed), len(report.skipped)
    report.failed += listing.unreadable
    report.skipped += listing.skipped
    write_documents(job, _read_files(job, source, changed))
    emptied = [problem.path for problem in report.skipped[earlier_skips:] if problem.path in listing.files]
    remove_documents(job, [entry.id for entry in gone] + [i for i in emptied if i in stored], source=source.name)
    _record(job, source, inside, report.failed[earlier_failures:], report.skipped[earlier_skips:])


def refresh_sources(job: Job, options: SyncOptions) -> None:
    """Sync every stored folder and file. One that is missing is an error, once the others are done."""
    if options != SyncOptions(force=options.force):
        raise InputError("A name, permissions, metadata and patterns belong to a path. Name the folder or file too.")
    if not job.store.exists():
        raise InputError(f"There is nothing to refresh in {job.store.location}. Name a folder: `openbook index PATH`.")
    errors = []
    for source in _sources(job).values():
        try:
            if source.path:
                sync_path(job, Path(source.path), options)
        except InputError as error:
            errors.append(f"{error} To drop it for good, run `openbook remove --source {source.name}`.")
    if errors:
        finish(job)
        raise InputError("\n".join(errors))


def remove_ids(job: Job, doc_ids: list[str]) -> None:
    sources = _sources(job)
    if job.store.exists():
        remove_documents(job, doc_ids)
    removed = set(job.report.removed)
    job.report.skipped += [
        Problem(doc_id, "is not in the knowledge base") for doc_id in doc_ids if doc_id not in removed
    ]
    for name in sorted({doc_id.partition("/")[0] for doc_id in removed} & sources.keys()):
        job.report.warnings.append(
            f"The next sync of {name!r} brings back whatever is still in it. --exclude stops that."
        )


def remove_source(job: Job, name: str) -> None:
    if name not in (sources := _sources(job)):
        raise InputError(f"There is no source named {name!r}. The sources are: {', '.join(sources) or 'none'}.")
    remove_documents(job, [entry.id for entry in _entries(job, name)], source=name)
    with job.store.write() as tx:
        for entry in tx.entries(name):
            tx.remove_document(entry.id)
        tx.remove_source(name)


def finish(job: Job, *, embed: bool = True) -> Report:
    """Embed what is pending, from this run or an interrupted one, and leave each id in one list of the report."""
    report = job.report
    if job.store.exists():
        if embed:
            embed_pending(job, job.generation())
        with job.store.write() as tx:
            tx.drop_unused_vectors()
    listed: set[str] = set()
    for ids in (report.removed, report.added, report.updated, report.unchanged):
        ids[:] = [doc_id for doc_id in dict.fromkeys(ids) if doc_id not in listed]
        listed.update(ids)
    return report


def _sources(job: Job) -> dict[str, Source]:
    if not job.store.exists():
        return {}
    with job.store.read() as truth:
        return truth.sources()


def _entries(job: Job, name: str) -> list[Entry]:
    if not job.store.exists():
        return []
    with job.store.read() as truth:
        return truth.entries(name)


def _register(job: Job, source: Source, rules: dict[str, Rule], options: SyncOptions) -> None:
    job.generation()
    with job.store.write() as tx:
        base_url = source.base_url if options.base_url is None else options.base_url
        job.report.updated += register(tx, replace(source, base_url=base_url), rules)


def _rules_of_lone_files(job: Job, sources: dict[str, Source], source: Source) -> dict[str, Rule]:
    """A restricted file that was synced alone must not turn public by being synced again with its folder."""
    rules = {}
    for path, lone in lone_files_in(sources, source).items():
        job.report.warnings.append(
            f"{file_id(source, path)} is also indexed alone. `openbook remove --source {lone.name}` drops that copy."
        )
        if (allow := allow_over(lone, "")) and allow[1] and path not in source.rules:
            rules[path] = Rule(allow=allow[1])
    return rules


def _refuse_mass_removal(source: Source, gone: Sequence[Entry], stored: Sequence[Entry], options: SyncOptions) -> None:
    if not options.force and len(gone) > max(_FEW_DOCUMENTS, len(stored) / 2):
        raise InputError(
            f"This sync would remove {len(gone)} of the {len(stored)} documents of {source.name!r}, so it stopped. "
            "Is a drive or share not mounted? If they are meant to go, pass --force (force=True)."
        )


def _is_unchanged(file: File, entry: Entry | None) -> bool:
    return entry is not None and entry.fingerprint == file.fingerprint != ""


def _read_files(job: Job, source: Source, files: Sequence[File]) -> Iterator[Incoming]:
    for done, file in enumerate(files):
        job.progress("Reading files", done, len(files))
        try:
            document = job.files.read(file.path)
        except ReadError as error:
            problems = job.report.skipped if isinstance(error, UnsupportedFileError) else job.report.failed
            problems.append(Problem(file.id, str(error).removeprefix(f"{file.id.rpartition('/')[2]} ")))
        else:
            yield Incoming(replace(document, id=file.id), source.name, file.fingerprint)
    if files:
        job.progress("Reading files", len(files), len(files))


def _counted(job: Job, incoming: Iterable[Incoming], total: int | None) -> Iterator[Incoming]:
    for done, item in enumerate(incoming, start=1):
        yield item
        job.progress("Storing documents", done, total)


def _record(job: Job, source: Source, inside: str, failed: list[Problem], skipped: list[Problem]) -> None:
    """Keep what this sync left out, for `status`, beside what earlier ones left out elsewhere in the source."""

    def elsewhere(problems: list[Problem]) -> list[Problem]:
        return [problem for problem in problems if inside and not is_under(problem.path, file_id(source, inside))]

    with job.store.write() as tx:
        if stored := tx.sources().get(source.name):
            stored.last_sync = datetime.now(UTC).isoformat(timespec="seconds")
            stored.failed, stored.skipped = elsewhere(stored.failed) + failed, elsewhere(stored.skipped) + skipped
            tx.put_source(stored)
