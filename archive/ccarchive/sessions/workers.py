"""Running a function over batches in other processes, one for each core.

multiprocessing would fork, or else import the calling program's main module again.
"""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from ccarchive.base.home import Home

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_MOST_WORKERS = 4


def run(
    function: Callable[[Home, Batch], Result], home: Home, batches: Sequence[Batch]
) -> Iterator[tuple[Batch, Result]]:
    """In the order given. A batch whose worker fails is done here."""
    count = min(os.cpu_count() or 1, len(batches), _MOST_WORKERS)
    if count <= 1:
        for batch in batches:
            yield batch, function(home, batch)
        return
    # Late: 9 ms, and most sweeps find little to do.
    import subprocess
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    started = [
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        for _ in range(count)
    ]
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    for worker in started:
        idle.put(worker)

    def delegate(batch: Batch) -> Result:
        worker = idle.get()
        try:
            assert worker.stdin and worker.stdout
            worker.stdin.write(pickle.dumps((function, home, batch)))
            worker.stdin.flush()
            result: Result = pickle.load(worker.stdout)
            return result
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(count)
    try:
        for batch, future in [(batch, pool.submit(delegate, batch)) for batch in batches]:
            try:
                result = future.result()
            except (OSError, EOFError, pickle.UnpicklingError):
                result = function(home, batch)
            yield batch, result
    finally:
        for worker in started:
            worker.kill()
        pool.shutdown(cancel_futures=True)
        for worker in started:
            with suppress(OSError), worker:
                pass


def _serve() -> None:
    with suppress(EOFError):
        while True:
            function, home, batch = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps(function(home, batch)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
