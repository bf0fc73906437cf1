"""The commands that change a knowledge base. Each returns whether all went well."""

import json
import signal
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from threading import Event

from openbook.api.backend import Backend
from openbook.cli import options
from openbook.cli.terminal import counted, say, say_json, shown_progress, tell
from openbook.config.settings import RECORDED
from openbook.core.protocols import Progress
from openbook.errors import InputError, OpenbookError, SourceError
from openbook.types import Problem, Report, Usage

_NAMES_SHOWN = 5


def index(args: Namespace) -> bool:
    with options.open_knowledge_base(args) as kb:
        if args.watch:
            return _watch(kb, args)
        report = sync_paths(kb, args)
    if args.json:
        say_json(report)
    else:
        say(summary(report))
    return not report.failed


def _watch(kb: Backend, args: Namespace) -> bool:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        try:
            _say_line(sync_paths(kb, args), args)
        except SourceError as error:
            if args.paths:  # the rules given with them may not have been stored
                raise
            tell(f"openbook: {error}")
        tell("Watching for changes. Ctrl-C stops.")
        show_watch(kb, args)
    return True


def show_watch(kb: Backend, args: Namespace, cancel: Event | None = None) -> None:
    """Watch the paths, and print a line for each sync that changed something. A problem that lasts is printed once."""
    failed_before = [problem for source in kb.status().sources for problem in source.failed]
    shown_at_start = _problem_lines(Report(failed=failed_before))
    shown_by_path: dict[str, list[str]] = {}
    for path, result in kb.watch(args.paths, password=args.password, cancel=cancel):
        if isinstance(result, OpenbookError):
            problems = [f"openbook: {result}"]
        else:
            problems = _problem_lines(replace(result, skipped=[]))
            if result.added or result.updated or result.removed:
                _say_line(replace(result, unchanged=[]), args)
        shown = set(shown_by_path.get(path, shown_at_start))
        for line in problems:
            if line not in shown:
                tell(line)
        shown_by_path[path] = problems


def _say_line(report: Report, args: Namespace) -> None:
    print(json.dumps(report, default=asdict) if args.json else summary(report), flush=True)


def remove(args: Namespace) -> bool:
    if not args.ids and args.source is None:
        raise InputError("Name the ids to remove, or --source NAME. `openbook list` and `status` show them.")
    with options.open_knowledge_base(args) as kb:
        kb.require_created()
        report = kb.remove(args.ids, source=args.source)
    tell_problems(report)
    if args.json:
        say_json(report)
    else:
        say(f"Removed {counted(len(report.removed), 'document')}.")
    return not report.skipped


def check(args: Namespace) -> bool:
    with options.open_knowledge_base(args) as kb:
        repairs = kb.check(rebuild=args.rebuild, compact=args.compact)
    if args.json:
        say_json({"ok": True, "repaired": repairs})
    else:
        for repair in repairs:
            say(repair)
        say("The search indexes match the documents.", " Compacted." if args.compact else "")
    return True


def copy(args: Namespace) -> bool:
    settings = options.settings(args) | {"vector_index": "none"}
    with Backend.unchecked(args.source, **settings) as kb, shown_progress() as progress:
        kb.copy(args.target, progress=progress)
    with Backend.unchecked(args.target, **settings) as copied:
        status = copied.status()
    if args.json:
        say_json({name: getattr(status, name) for name in ("location", "documents", "chunks", "pending")})
    else:
        say(f"Copied {counted(status.documents, 'document')} to {status.location}.")
    return True


def reindex(args: Namespace) -> bool:
    settings = options.settings(args)
    with Backend.unchecked(options.location(args), **settings) as kb, shown_progress() as progress:
        report = kb.reindex(progress=progress, **{name: settings[name] for name in (*RECORDED, "preset")})
    tell_problems(report)
    if args.json:
        say_json(report)
    else:
        say(f"Reindexed {counted(len(report.updated), 'document')}, and embedded {counted(report.embedded, 'chunk')}.")
    return True


def sync_paths(kb: Backend, args: Namespace, *, quick: bool = False, also_tell: Progress | None = None) -> Report:
    """Sync each path, or with none every stored one. Prints the problems, and returns the reports added up."""
    if args.name and len(args.paths) > 1:
        raise InputError("--name names one source. Give one path with it.")
    total = Report()
    with shown_progress(also_tell) as progress:
        for path in args.paths or [None]:
            report = kb.sync(path, progress=progress, quick=quick, **options.sync_options(args))
            tell_problems(report)
            for field in fields(Report):
                setattr(total, field.name, getattr(total, field.name) + getattr(report, field.name))
    return total


def summary(report: Report) -> str:
    """The report's counts and cost, in one line."""
    counts = []
    for outcome in ("added", "updated", "removed", "unchanged", "failed", "skipped"):
        if count := len(getattr(report, outcome)):
            counts.append(f"{count:,} {outcome}")
    return f"{', '.join(counts) or 'No files found'}.{spent(report.usage)}"


def spent(usage: Usage) -> str:
    """A sentence on tokens and cost, after a space. Empty if no paid model was called."""
    if usage == Usage():
        return ""
    cost = "an unknown price" if usage.cost is None else f"${usage.cost:.4f}"
    return f" Used {counted(usage.input_tokens + usage.output_tokens, 'token')}, at {cost}."


def problem_lines(label: str, problems: Sequence[Problem]) -> list[str]:
    """A line for each problem, but one for many of one reason: a shared drive may hold thousands of pictures."""
    by_reason = defaultdict(list)
    for problem in problems:
        by_reason[problem.reason].append(problem.path)
    lines = []
    for reason, paths in by_reason.items():
        if len(paths) <= _NAMES_SHOWN:
            lines += [f"{label}: {path} {reason}" for path in paths]
        else:
            lines.append(f"{label}: {paths[0]} {reason} (and {len(paths) - 1:,} more: --json lists them)")
    return lines


def tell_problems(report: Report) -> None:
    for line in _problem_lines(report):
        tell(line)


def _problem_lines(report: Report) -> list[str]:
    failures = [f"Failed: {problem.path} {problem.reason}" for problem in report.failed]
    warnings = [f"Warning: {warning}" for warning in report.warnings]
    return problem_lines("Skipped", report.skipped) + failures + warnings
