"""Claude Code, or the terminal around it, may run hooks in a job that ends all its processes."""

import ctypes
import struct
import subprocess
import sys

import pytest

from tests.support import archives
from tests.support.platforms import windows_only

pytestmark = windows_only
KILL_ON_CLOSE, BREAKAWAY_OK = 0x2000, 0x800
EXTENDED_LIMITS = 9
HOOK_IN_JOB = """
import ctypes, runpy, sys
kernel = ctypes.windll.kernel32
job = ctypes.c_void_p(kernel.OpenJobObjectW(1, False, sys.argv.pop(1)))
assert kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
kernel.CloseHandle(job)
runpy.run_module("ccarchive.hook", run_name="__main__")
"""


def post_compact_in_a_job(machine, session, flags):
    kernel = ctypes.windll.kernel32
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, session.id))
    limits = struct.pack("16xI124x", flags)
    assert kernel.SetInformationJobObject(job, EXTENDED_LIMITS, limits, len(limits))
    subprocess.run(
        [sys.executable, "-P", "-c", HOOK_IN_JOB, session.id, "user", machine.home],
        input=machine.payload("PostCompact", session, trigger="manual").encode(),
        env=machine.env,
        check=True,
        timeout=60,
    )
    kernel.CloseHandle(job)


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("hello")
    archives.save(installed, made)
    return made


def test_the_detached_process_leaves_the_job(installed, session):
    post_compact_in_a_job(installed, session, KILL_ON_CLOSE | BREAKAWAY_OK)
    session.compact()
    installed.settle()
    assert archives.contents(installed.home)[session.id][-1] == session.bytes


def test_where_it_may_not_leave_the_next_start_does_its_work(installed, session):
    post_compact_in_a_job(installed, session, KILL_ON_CLOSE)
    installed.settle()
    before = session.compact()
    assert archives.contents(installed.home)[session.id][-1] == before
    installed.hook("SessionStart", installed.session(), source="startup")
    installed.settle()
    assert archives.contents(installed.home)[session.id][-1] == session.bytes
