"""Runs the syncs that admins ask for, one at a time and off the request."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from openbook.api.backend import Backend
from openbook.errors import CancelledError, OpenbookError
from openbook.server.replies import as_http_error


class Syncs:
    def __init__(self, kb: Backend) -> None:
        self._kb = kb
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="openbook-sync")
        self._cancel = Event()
        self.progress: dict[str, dict[str, Any]] = {}
        """Of those that run or wait, by the source's name."""
        self.errors: dict[str, str] = {}
        """What stopped the last one of a source."""

    def start(self, name: str, address: str, admin: str | None) -> None:
        """Start a sync, unless one of this source is on its way."""
        if name not in self.progress:
            self.progress[name] = {"task": "Waiting", "done": 0, "total": None}
            self.errors.pop(name, None)
            self._thread.submit(self._run, name, address, admin)

    def close(self) -> None:
        """Stop. What was done is kept."""
        self._cancel.set()
        self._thread.shutdown(cancel_futures=True)

    def _run(self, name: str, address: str, admin: str | None) -> None:
        def report(task: str, done: int, total: int | None) -> None:
            self.progress[name] = {"task": task, "done": done, "total": total}

        try:
            self._kb.sync_as(admin, address, report, self._cancel)
        except CancelledError:
            pass
        except Exception as error:
            self.errors[name] = str(error) if isinstance(error, OpenbookError) else as_http_error(error).detail
        finally:
            del self.progress[name]
