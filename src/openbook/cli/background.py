"""Syncs the paths that `serve` is given on a thread of its own, so that a large folder keeps no question waiting."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, Thread

from openbook.api.backend import Backend
from openbook.cli.indexing import show_watch, summary, sync_paths, tell_problems
from openbook.cli.terminal import shown_progress, tell
from openbook.core.protocols import Progress
from openbook.errors import CancelledError, OpenbookError

_FEW_FILES = 100


@contextmanager
def syncing(kb: Backend, args: Namespace, progress: Progress, on_done: Callable[[], None]) -> Iterator[None]:
    """Enter once questions may be asked, and go on syncing and watching until the block ends."""
    sync = _Sync(kb, args, progress, on_done)
    thread = Thread(target=sync.run, name="openbook-sync")
    thread.start()
    try:
        sync.ready.result()
        yield
    finally:
        sync.cancel.set()
        thread.join()


class _Sync:
    """Ready once the text is stored, with the permissions that were given. Vectors and scans follow."""

    def __init__(self, kb: Backend, args: Namespace, progress: Progress, on_done: Callable[[], None]) -> None:
        self._kb, self._args, self._progress, self._on_done = kb, args, progress, on_done
        self.ready: Future[None] = Future()
        self.cancel = Event()
        # With no earlier documents, none can be shown under a rule that this sync has yet to change.
        self._may_start_early = not kb.store.exists() or not kb.listing("", 0, 0)[1]

    def run(self) -> None:
        try:
            self._sync()
        except CancelledError:
            return
        except Exception as error:
            if not self.ready.done():
                self.ready.set_exception(error)
                return
            if not isinstance(error, OpenbookError):
                raise
            tell(f"openbook: {error}")
        finally:
            self._on_done()
        if self._args.watch:
            show_watch(self._kb, self._args, self.cancel)

    def _sync(self) -> None:
        kb, args = self._kb, self._args
        if args.paths:
            tell(summary(sync_paths(kb, args, quick=True, also_tell=self._advance)))
        kb.create()  # an empty knowledge base can be filled by uploads
        is_unfinished = bool(args.paths) and bool(kb.status().pending)
        if not is_unfinished:
            self._on_done()
        self._become_ready()
        if is_unfinished:
            with shown_progress(self._advance) as progress:
                for report in kb.finish_quick_sync(args.paths, args.password, progress, self.cancel):
                    tell_problems(replace(report, skipped=[]))
            tell("Indexing is done.")

    def _advance(self, task: str, done: int, total: int | None) -> None:
        if self.cancel.is_set():
            raise CancelledError("The server is stopping.")
        self._progress(task, done, total)
        if self._may_start_early and task == "Reading files" and (total or done) > _FEW_FILES:
            self._become_ready()

    def _become_ready(self) -> None:
        if not self.ready.done():
            self.ready.set_result(None)
