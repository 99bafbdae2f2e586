"""Slow work, off the thread that draws."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.text import harmless

Result = TypeVar("Result")
FAILURES = (ArchiveError, OSError, MemoryError)


class Lane(Generic[Result]):
    """Runs one job at a time, and gives `done` the result of the latest alone.

    Textual's own workers would keep the user waiting at the exit until a long job has ended.
    The library may be stopped at any moment, so these threads simply end with the process.
    """

    def __init__(
        self,
        owner: Widget,
        done: Callable[[Result], object],
        failed: Callable[[], object] = lambda: None,
    ) -> None:
        self._owner, self._done, self._failed = owner, done, failed
        self._latest: Callable[[], Result] | None = None
        self._turn = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._latest is not None

    def start(self, job: Callable[[], Result]) -> None:
        self._latest = job
        threading.Thread(target=self._run, args=[job], daemon=True).start()

    def cancel(self) -> None:
        self._latest = None

    def _run(self, job: Callable[[], Result]) -> None:
        with self._turn:
            if job is not self._latest:
                return
            try:
                result = job()
            except Exception as error:
                self._owner.call_later(self._fail, job, error)
            else:
                self._owner.call_later(self._deliver, job, result)

    def _deliver(self, job: Callable[[], Result], result: Result) -> None:
        if job is self._latest:
            self._latest = None
            self._done(result)

    def _fail(self, job: Callable[[], Result], error: Exception) -> None:
        if job is self._latest:
            self._latest = None
            report(self._owner, error)
            self._failed()


def report(widget: Widget, error: BaseException) -> None:
    widget.notify(harmless(explain(error)), severity="error", markup=False, timeout=12)
