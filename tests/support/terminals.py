"""Real terminals for the installed commands: a bare one, and one whose screen can be read."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress

import pytest

from tests.support.machine import BIN
from tests.support.platforms import open_terminal


def on_a_terminal(machine, *arguments, typed=""):
    """All that a command writes, with its colour codes."""
    ours, theirs = open_terminal()
    with subprocess.Popen(
        [BIN / "ccarchive", *map(str, arguments)],
        cwd=machine.project,
        env=machine.env | {"TERM": "xterm", "PAGER": "cat"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        os.write(ours, typed.encode())
        written = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                written += chunk
    os.close(ours)
    return written.decode()


class Tmux:
    """A shell command at 80 by 24, in a tmux server of its own."""

    def __init__(self, machine, command):
        self._program = shutil.which("tmux") or pytest.skip("no tmux is on PATH")
        self._environment = machine.env
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        size = ("-x", "80", "-y", "24")
        self.run(
            "new-session", "-d", *size, "-c", machine.project, f"{command}; echo ENDED $?; cat"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("kill-server")
        self._folder.cleanup()

    @property
    def screen(self):
        return self.run("capture-pane", "-p")

    def press(self, *keys):
        self.run("send-keys", *keys)

    def type(self, text):
        self.run("send-keys", "-l", text)

    def submit(self):
        time.sleep(0.5)  # to Claude Code, an Enter that comes with the text counts as pasted
        self.press("Enter")

    def click(self, text):
        """With the codes that a terminal sends for the mouse. Only ASCII may stand before it."""
        row, line = next(
            (y, row) for y, row in enumerate(self.screen.split("\n"), 1) if text in row
        )
        place = f"0;{line.index(text) + 1};{row}"
        self.type(f"\x1b[<{place}M\x1b[<{place}m")

    def wait_for(self, *texts):
        """Gives the first of `texts` to appear."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            words = " ".join(self.screen.split())
            for text in texts:
                if text in words:
                    return text
            time.sleep(0.1)
        raise AssertionError(f"none of {texts} is on:\n{self.screen}")

    def run(self, *arguments):
        server = [self._program, "-u", "-f", os.devnull, "-S", f"{self._folder.name}/socket"]
        return subprocess.run(
            [*server, *arguments],
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout
