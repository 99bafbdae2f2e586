"""What a test may need that not every system has."""

import os
import shutil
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


posix_only = pytest.mark.skipif(WINDOWS, reason="needs POSIX file modes, signals or limits")
needs_shell = pytest.mark.skipif(not SHELL, reason="needs sh")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs a git that ccarchive can run")
needs_symlinks = pytest.mark.skipif(not _has_symlinks(), reason="needs symbolic links")
