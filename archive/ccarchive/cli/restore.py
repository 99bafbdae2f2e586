import os
import sys

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.errors import ArchiveError, BadInputError
from ccarchive.base.text import count
from ccarchive.cli import complete, here, output
from ccarchive.cli.output import note, say
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.views.terminal import argument, thousands


@click.command("restore")
@click.argument("snapshot", required=False, shell_complete=complete.snapshots)
@click.option("-o", "--output", "target", metavar="PATH", help="Where to write; - for stdout.")
@click.option("--resume", is_flag=True, help="Make a new session that goes on from there.")
@click.option("--decisions", is_flag=True, help="Print the lost decisions as Markdown.")
@click.option("--at", metavar="TIME", help="With --resume: go on from this time.")
@click.option(
    "--line", type=click.IntRange(1), metavar="N", help="With --resume: go on from this line."
)
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    help="With --resume: the folder to work in.",
)
@click.option(
    "--force", is_flag=True, help="Overwrite a file; with --resume, keep a too-full context."
)
@output.json_option
def command(
    snapshot: str | None,
    target: str | None,
    resume: bool,
    decisions: bool,
    at: str | None,
    line: int | None,
    project: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Extract a snapshot byte for byte, or go on from it.

    SNAPSHOT is a commit id, SESSION@2:pre, SESSION@2:post or SESSION@TIME. With only a session,
    or nothing, it is the state before the latest compaction.
    """
    output.only_one(resume=resume, decisions=decisions)
    output.only_one(resume=resume, output=target)
    output.only_one(at=at, line=line)
    output.only_one(decisions=decisions, as_json=as_json)
    if (at or line or project) and not resume:
        raise click.UsageError("--at, --line and --project go with --resume.")
    archive, name = here.named(snapshot, compacted=not (at or line))
    if decisions:
        _decisions(archive, name, target, force)
        return
    found = archive.snapshot(name, before_compaction=not (at or line))
    if resume:
        _resume(archive, found, at, line, project, force, as_json)
    else:
        _extract(archive, found, target, force, as_json)


def _extract(
    archive: Archive, snapshot: Snapshot, target: str | None, force: bool, as_json: bool
) -> None:
    from ccarchive.recovery import restore

    if snapshot.is_joined:
        note("Claude Code had cut this file, so the archived bytes from before the cut come first.")
    if target == "-":
        sys.stdout.buffer.writelines(snapshot.read())
        sys.stdout.buffer.flush()
        return
    path, *side = restore.to_disk(snapshot, target and os.path.expanduser(target), force)
    beside = f", with {count(len(side), 'side file')}" if side else ""
    note(f"Restored {_described(archive, snapshot)}{beside}. SHA-256 checked.")
    if as_json:
        output.show_json(
            {"session": snapshot.session, "path": path, "snapshot": snapshot.id, "files": side}
        )
    else:
        say(path)


def _resume(
    archive: Archive,
    snapshot: Snapshot,
    at: str | None,
    line: int | None,
    project: str | None,
    force: bool,
    as_json: bool,
) -> None:
    from ccarchive.recovery import resume

    thread = snapshot.thread
    newest = thread.newest()
    moment = at and thread.moment(at, end=True)
    point = resume.find_point(thread, newest, line, moment)
    if point.too_full and not force:
        full = (
            f"That context holds about {thousands(point.tokens)} of {thousands(point.window)} "
            "tokens: too full to take a prompt."
        )
        again = f"ccarchive restore {argument(thread.tip.id[:10])} --resume"
        whole = f"To keep it all, for a model with a 1M window:\n  {again} --force"
        if point.earlier is None:
            raise ArchiveError(f"{full}\n{whole}")
        offer = f"line {point.earlier.line} ({times.friendly(point.earlier.time)})"
        if as_json or not (
            sys.stdin.isatty()
            and click.confirm(f"{full}\nGo on from {offer} instead?", True, err=True)
        ):
            raise ArchiveError(
                f"{full}\nThe latest turn that leaves room ends at {offer}. "
                "Go on from there, or choose with --at TIME:\n"
                f"  {again} --line {point.earlier.line}\n{whole}"
            )
        point = resume.find_point(thread, newest, point.earlier.line, None)
    folder = os.path.realpath(project) if project else resume.folder_for(thread.tip, here.project())
    made = resume.resume(thread, point, folder)
    if as_json:
        output.show_json({"session": made.session, "path": made.path, "command": made.command})
        return
    note(f"Made a new session from {_described(archive, snapshot)}.")
    if newest.tip.id != thread.tip.id:
        note(
            f"The original is untouched; for its latest state, restore "
            f"{archive.label(thread.session)}@now"
        )
    note("To go on, run:")
    say(made.command)
    if not project and folder != (launch := thread.tip.manifest["project"]["launch"]):
        note(f"The session began in {launch}. For another folder than the above, use --project.")
    if "DISABLE_AUTO_COMPACT" in made.command:
        note(
            "The context is nearly full, so this turns automatic compaction off. "
            "/compact still works."
        )


def _described(archive: Archive, snapshot: Snapshot) -> str:
    event = f"{snapshot.event} {snapshot.compaction or ''}".strip()
    label = archive.label(snapshot.session, snapshot.agent)
    return f"{label} at {event}, {times.friendly(snapshot.time)}"


def _decisions(archive: Archive, name: str, target: str | None, force: bool) -> None:
    from ccarchive.views import conversation, labels

    change = archive.diff(name)
    label = archive.label(change.session, change.agent)
    if change.compaction is None:
        note(f"Session {label} has no compaction yet, so no decision has been lost.")
    elif change.unavailable:
        raise BadInputError(next(labels.caveats(change)))
    elif change.losses.decisions or change.losses.unchecked_rules:
        output.export(
            target or "-", (f"{line}\n" for line in conversation.decisions_markdown(change)), force
        )
    else:
        note(labels.verdict(change))
    if change.losses.undecidable or change.incomplete:
        note("\n".join(labels.caveats(change)))
