"""Using every core for one long job.

The workers are fresh interpreters that read tasks from a pipe. Those of `multiprocessing` would
either run the calling script again, or fork a process that may have threads and hold locks.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, TypeVar, cast

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError

Task = TypeVar("Task")
Result = TypeVar("Result")
_MOST = 4
_KILLED = "A worker process was killed. Run the command again."


class Workers:
    """Functions, tasks and results must be picklable. What a function raises is raised here."""

    def __init__(self, worthwhile: bool) -> None:
        """Starting takes a tenth of a second, so a small job is done in this process."""
        self._processes: list[subprocess.Popen[bytes]] = []
        cores = min(os.cpu_count() or 1, _MOST)
        if worthwhile and cores > 1:
            command, pipe = system.python_command(__name__), subprocess.PIPE
            for _ in range(cores):
                self._processes.append(subprocess.Popen(command, stdin=pipe, stdout=pipe))

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            with suppress(OSError), process:
                process.kill()

    def map(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result]]:
        """In the order of the tasks, with at most one result waiting in each worker."""
        if not self._processes:
            yield from ((task, function(task)) for task in tasks)
            return
        idle = list(self._processes)
        busy: deque[tuple[Task, subprocess.Popen[bytes]]] = deque()
        for task in tasks:
            finished = []
            if not idle:
                oldest, process = busy.popleft()
                finished.append((oldest, cast(Result, _receive(process))))
                idle.append(process)
            process = idle.pop()
            try:
                _send(cast(IO[bytes], process.stdin), (function, task))
            except OSError:  # or it would be taken for a reader that has closed our output
                raise ArchiveError(_KILLED) from None
            busy.append((task, process))
            yield from finished
        for task, process in busy:
            yield task, cast(Result, _receive(process))


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _receive(process: subprocess.Popen[bytes]) -> object:
    try:
        result, error = pickle.load(cast(IO[bytes], process.stdout))
    except (EOFError, pickle.UnpicklingError):
        raise ArchiveError(_KILLED) from None
    if error:
        raise error
    return result


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    with suppress(EOFError, OSError):
        while True:
            function, task = pickle.load(sys.stdin.buffer)
            try:
                reply: tuple[object, Exception | None] = function(task), None
            except Exception as error:
                reply = None, error
            _send(sys.stdout.buffer, reply)


if __name__ == "__main__":
    _serve()
    os._exit(0)
