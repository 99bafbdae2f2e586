"""What a test may need that not every system has."""

import os
import shutil
import stat
import sys
import tempfile

import pytest

WINDOWS = sys.platform == "win32"
SHELL = shutil.which("sh")


def _has_symlinks():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink(folder, os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(os.path.join(folder, "link"))


SYMLINKS = _has_symlinks()

posix_only = pytest.mark.skipif(WINDOWS, reason="needs POSIX file modes, signals or limits")
windows_only = pytest.mark.skipif(not WINDOWS, reason="is about Windows")
needs_shell = pytest.mark.skipif(not SHELL, reason="needs sh")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs a git that ccarchive can run")
needs_symlinks = pytest.mark.skipif(not SYMLINKS, reason="needs symbolic links")


def assert_mode(path, mode):
    """Windows has no modes, so there the file need only exist."""
    found = stat.S_IMODE(path.stat().st_mode)
    assert WINDOWS or found == mode, f"{path} has the mode {found:o}"


def open_terminal():
    return pytest.importorskip("pty", reason="needs a POSIX terminal").openpty()
