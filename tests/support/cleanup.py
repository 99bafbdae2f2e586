"""Old sessions, and what Claude Code's cleanup does to them."""

import os
import time

from ccarchive.store import branches

_SWEPT = ("projects", "file-history", "image-cache", "uploads", "tasks", "todos", "plans")


def write(path, text="side"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def age(*paths, days=40):
    then = time.time() - days * 86400
    for path in paths:
        os.utime(path, (then, then))


def old_session(machine, text="From long ago", days=40, **options):
    session = machine.session(**options)
    session.turn(text)
    age(session.path, days=days)
    return session


def clean_up(machine, days=30):
    for name in _SWEPT:
        for path in list((machine.config / name).rglob("*")):
            if path.is_file() and path.stat().st_mtime < time.time() - days * 86400:
                path.unlink()


def files_holding(folder, text):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]


def archived(machine):
    """The sessions that have a branch, seen without the catch-up that any command makes."""
    return {branch.key for branch in branches.of_kind(str(machine.git_dir), branches.SESSIONS)}
