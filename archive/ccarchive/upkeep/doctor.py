"""Is everything that should be archived being archived?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ccarchive.base import config, health, times
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import folders
from ccarchive.sync import files
from ccarchive.upkeep import archive_checks, hook_checks
from ccarchive.upkeep.findings import MOST_OF_A_KIND, NOTE, OK, PROBLEM, Remark


class Finding(NamedTuple):
    level: str
    topic: str
    text: str


def examine(home: Home, folder: str) -> list[Finding]:
    findings = []
    checks = {
        "hooks": hook_checks.examine,
        "activity": _activity,
        "archive": archive_checks.examine,
        "sync": _sync,
    }
    for topic, check in checks.items():
        try:
            for level, text in check(home, folder):
                findings.append(Finding(level, topic, text))
        except (ArchiveError, OSError) as error:
            findings.append(Finding(PROBLEM, topic, explain(error)))
    return list({finding.text: finding for finding in findings}.values())


def _activity(home: Home, folder: str) -> Iterator[Remark]:
    success = health.last_success(home)
    if success:
        yield OK, f"Last success {times.friendly(success.time)}"
    else:
        yield NOTE, "No hook has archived anything yet"
    yield from _errors(home, success)
    miss = health.last_miss(home)
    if miss:
        yield NOTE, f"Last miss {times.friendly(miss.time)}: {miss.reason}"


def _errors(home: Home, success: health.Event | None) -> Iterator[Remark]:
    """Another session's success does not mend a failure, while there is a transcript to save."""
    last = health.last_error(home)
    if last is None:
        yield OK, "No errors"
        return
    unmended = [e for e in health.failing(home).values() if folders.locate(e.session)]
    for error in unmended[-MOST_OF_A_KIND:]:
        when = times.friendly(error.time)
        yield PROBLEM, f"Session {error.session} failed {when}, in {error.event}: {error.reason}"
    if last in unmended:
        return
    level = PROBLEM
    was_mended = last.session and last.session not in health.failing(home)
    is_rated_below = last.event == "the automatic sync"
    if was_mended or is_rated_below or (success and success.time >= last.time):
        level = NOTE
    yield level, f"Last error {times.friendly(last.time)}, in {last.event}: {last.reason}"


def _sync(home: Home, folder: str) -> Iterator[Remark]:
    found = None
    if files.url(home):
        from ccarchive.sync import status  # late: few use it, and it is a twentieth of `doctor`

        found = status.load(home)
    if found is None:
        if config.load(home)["sync.auto"]:
            yield PROBLEM, "sync.auto is on, but there is no remote. Run `ccarchive sync URL`."
        return
    if found.failure:
        yield PROBLEM, f"The last sync with {found.remote} failed: {found.failure}"
    if found.last:
        yield OK, f"Last sync {times.friendly(found.last)}, with {found.remote}"
    if found.unsent_rules:
        yield (
            PROBLEM,
            "The remote has not heard of what you last forgot, erased or excluded. "
            "Run `ccarchive sync`.",
        )
    if found.unsent:
        yield NOTE, f"{count(len(found.unsent), 'session')} not yet sent. Run `ccarchive sync`."
    elif not found.unsent_rules:
        yield OK, "Nothing is waiting to be sent"
