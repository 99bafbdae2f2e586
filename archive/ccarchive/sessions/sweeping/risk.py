"""What Claude Code's cleanup is about to delete. Every start asks, and mostly nothing is."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.home import Home
from ccarchive.base.long_paths import reachable
from ccarchive.claude import folders, settings

DAY = 86400
# How long before its deletion a file is held: when the import starts at once, and when it waits.
SOON, LATER = 3600, 7 * DAY


def deadline(launch: str, margin: int) -> float:
    """A file last changed before this time will be deleted within `margin` seconds."""
    return time.time() - settings.cleanup_days(launch) * DAY + margin


class Risk:
    """The files in one folder of Claude Code that were last changed before `limit`."""

    def __init__(self, home: Home, client: str, limit: float) -> None:
        self.client = client
        survey = folders.Survey(client)
        self.shared = survey.shared_older_than(limit)  # plans and task lists
        self.maybe: list[str] = []  # transcripts that have no old file, unless they name those
        archived: set[str] = set()
        if self.shared or survey.has_any_side_files():
            archived = _archived_marks(home)
        old = []
        for session, path in survey.transcripts:
            with suppress(OSError):
                status = os.stat(reachable(path))
                oldest = status.st_mtime
                if oldest >= limit:
                    if not self.shared and not survey.has_side_files(session):
                        continue
                    if system.fingerprint(status) in archived:
                        continue
                    # Resuming a session renews its transcript, but not its other files.
                    oldest = oldest_side_file(path)
                if oldest < limit:
                    old.append((oldest, path))
                elif self.shared:
                    self.maybe.append(path)
        self.old = [path for _, path in sorted(old)]  # transcripts, the most urgent first


def _archived_marks(home: Home) -> set[str]:
    from ccarchive.sessions.sweeping.swept import Swept  # late: SQLite is 2 ms of a start

    return Swept(home).transcript_marks()


def oldest_side_file(transcript: str) -> float:
    times = [float("inf")]
    for path in folders.side_files(transcript).values():
        with suppress(FileNotFoundError):
            times.append(os.lstat(path).st_mtime)
    return min(times)
