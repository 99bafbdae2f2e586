"""What `restore --resume` asks and prints."""

import os
import sys

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import client_folder
from ccarchive.cli import here, output
from ccarchive.cli.output import note, say
from ccarchive.recovery import resume as copies
from ccarchive.recovery.point import Point, find_point
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.views.terminal import thousands


def choose_point(
    snapshot: Snapshot, line: int | None, at: str | None, force: bool, may_ask: bool
) -> Point:
    if at:
        at = snapshot.thread.moment(at, end=True)
    point = find_point(snapshot.thread, line, at)
    if force or not point.too_full:
        return point
    full = (
        f"That context holds about {thousands(point.tokens)} of {thousands(point.window)} "
        "tokens: too full to take a prompt."
    )
    again = f"ccarchive restore {snapshot.id[:10]} --resume"
    whole = "To keep it all, and then compact it or choose a larger model yourself:"
    if point.large_model:
        whole = f"To keep it all, with the same model's 1M window ({point.large_model}):"
    whole += f"\n  {again} --force"
    if line or at:
        whole += f" --line {point.line}"
    if point.earlier is None:
        raise ArchiveError(f"{full}\n{whole}")
    offer = f"line {point.earlier.line} ({times.friendly(point.earlier.time)})"
    question = f"{full}\nGo on from {offer} instead?"
    if may_ask and sys.stdin.isatty() and click.confirm(question, default=True, err=True):
        return find_point(snapshot.thread, point.earlier.line)
    raise ArchiveError(
        f"{full}\nThe latest turn that leaves room ends at {offer}. "
        "Go on from there, or choose with --at TIME:\n"
        f"  {again} --line {point.earlier.line}\n{whole}"
    )


def resume(
    archive: Archive,
    snapshot: Snapshot,
    source: str,
    point: Point,
    project: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    thread = snapshot.thread
    if project:
        folder = os.path.realpath(project)
    else:
        folder = copies.folder_for(thread.tip, here.project())
    if config:
        config = os.path.abspath(config)
    made = copies.resume(thread, point, folder, config or "")
    if not config:
        _note_account(snapshot, made)
    if as_json:
        output.show_json({"session": made.session, "path": made.path, "command": made.command})
        return
    note(f"Made a new session from {source}.")
    if thread.newest().tip.id != snapshot.id:
        original = archive.label(snapshot.session)
        note(
            "The original is untouched. To go on from its end instead: "
            f"ccarchive restore {original}@now --resume"
        )
    note("To go on, run:")
    say(made.command)
    launch = snapshot.project.launch
    if not project and folder != launch:
        note(f"The session began in {launch}. For another folder than the above, use --project.")
    if made.stops_compaction:
        note(
            "The context is nearly full, so this turns automatic compaction off. "
            "/compact still works."
        )


def _note_account(snapshot: Snapshot, made: copies.Resumed) -> None:
    own = copies.recorded_config(snapshot.thread.tip)
    if own and not copies.is_same_folder(own, made.config):
        note(
            f"The session was filed in {own}, where Claude Code is not set up now. The copy is in "
            f"{made.config} and goes on under that account. To choose, use --config-dir."
        )
    elif not copies.is_same_folder(made.config, client_folder()):
        note(
            f"The session ran under the account in {made.config}, and so does the copy. "
            "For another, use --config-dir."
        )
