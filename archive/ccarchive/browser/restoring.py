"""Writing a file's version back. Nothing is overwritten unless the user says so."""

from __future__ import annotations

import os
from functools import partial

from ccarchive.base import times
from ccarchive.base.errors import BadInputError
from ccarchive.browser.actions import Answers, Setting
from ccarchive.browser.panes import Spot
from ccarchive.browser.versions import Versions
from ccarchive.recovery.files.versions import Version
from ccarchive.views.files import caveat


def restore(setting: Setting, spot: Spot) -> None:
    if spot.file:
        setting.run(partial(_put_back, setting, spot), lambda tried: _finish(setting, *tried))
    else:
        setting.tell("Choose a file first: an edit in the conversation, or a row under Files.")


def _put_back(setting: Setting, spot: Spot) -> tuple[Version, str | None]:
    """With where it was written, or None if another file is in its place."""
    version = Versions(setting.archive, setting.session, setting.here).at(spot)
    try:
        return version, setting.archive.restore_file(version, setting.here)
    except BadInputError:
        if not os.path.isfile(version.path):
            raise
        return version, None


def _finish(setting: Setting, version: Version, written: str | None) -> None:
    def report(path: str) -> None:
        when = times.friendly(version.time)
        setting.tell(f"Restored as of {when}: {path}\n{caveat(version)}".strip())

    if written:
        report(written)
        return
    write = partial(setting.archive.restore_file, version, setting.here)
    stem, extension = os.path.splitext(version.path)
    beside = f"{stem}.restored-{version.number}{extension}"
    keep_both = f"Write it beside, as {os.path.basename(beside)}"
    answers: Answers = {
        keep_both: partial(setting.run, partial(write, beside), report),
        "Overwrite the file": partial(setting.run, partial(write, force=True), report),
    }
    setting.ask(f"Another version is on disk at {version.path}", answers)
