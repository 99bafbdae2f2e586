"""Running a command on a pseudo-terminal."""

import os
import re
import subprocess
from contextlib import suppress

from tests.support.machine import BIN
from tests.support.platforms import open_terminal


def on_a_terminal(machine, *arguments, typed=""):
    """What the command printed, without colour."""
    ours, theirs = open_terminal()
    size = {"TERM": "xterm", "COLUMNS": "80", "LINES": "500"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    line = [BIN / "ccarchive", *arguments]
    with subprocess.Popen(line, cwd=machine.project, env=machine.env | size, **streams):
        os.close(theirs)
        os.write(ours, typed.encode())
        printed = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                printed += chunk
    os.close(ours)
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", printed.decode())
