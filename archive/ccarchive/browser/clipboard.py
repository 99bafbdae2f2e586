"""Copying, by every way that may reach the user's clipboard."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import suppress

from textual.widget import Widget

from ccarchive.base.text import count, harmless

# Each with the variable that shows it to be in use. Terminal.app, GNOME Terminal and by default
# tmux ignore the terminal's own code for copying, which is the one way that works over ssh.
_PROGRAMS = (
    ("TMUX", ["tmux", "load-buffer", "-w", "-"]),
    ("TERM_PROGRAM", ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
)


def copy(widget: Widget, text: str) -> None:
    text = harmless(text)  # it may be pasted into a terminal
    widget.app.copy_to_clipboard(text)
    for variable, command in _PROGRAMS:
        if os.environ.get(variable) and shutil.which(command[0]):
            with suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=2)
    widget.notify(f"Copied {count(len(text), 'character')}.", timeout=3)
