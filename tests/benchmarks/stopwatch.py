"""Runs a command and writes down its time and peak memory.

A child's peak includes that of the process it was forked from, so that one must be tiny.
"""

import os
import sys
import time

if __name__ == "__main__":
    result, *command = sys.argv[1:]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(result, "w") as file:
        file.write(f"{seconds} {usage.ru_utime + usage.ru_stime} {peak}")
    sys.exit(os.waitstatus_to_exitcode(status))
