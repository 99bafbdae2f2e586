"""Each way of restoring imports its own part, which would add a quarter to a plain restore."""

import os
import sys

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.errors import BadInputError
from ccarchive.base.text import count
from ccarchive.cli import complete, here, output
from ccarchive.cli.output import note, say
from ccarchive.recovery import restore
from ccarchive.sessions.snapshot import Snapshot


@click.command("restore", short_help="Resume from before a compaction, or bring back a file.")
@click.argument("snapshot", required=False, shell_complete=complete.snapshots)
@click.option("-o", "--output", "target", metavar="PATH", help="Where to write; - for stdout.")
@click.option("--resume", is_flag=True, help="Make a new session that goes on from there.")
@click.option("--decisions", is_flag=True, help="Print the lost decisions as Markdown.")
@click.option("--file", metavar="PATH", help="Bring back a file that Claude wrote or changed.")
@click.option(
    "--version", "number", type=click.IntRange(1), metavar="N", help="With --file: this version."
)
@click.option("--all", "everything", is_flag=True, help="With --file: look in every project.")
@click.option("--at", metavar="TIME", help="With --resume or --file: as of this time.")
@click.option(
    "--line", type=click.IntRange(1), metavar="N", help="With --resume: go on from this line."
)
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    help="With --resume: the folder to work in.",
)
@click.option(
    "--config-dir",
    type=click.Path(exists=True, file_okay=False),
    help="With --resume: Claude Code's folder, for another account than the session's own.",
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
    file: str | None,
    number: int | None,
    everything: bool,
    at: str | None,
    line: int | None,
    project: str | None,
    config_dir: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Extract a snapshot byte for byte, go on from it, or bring back a file.

    SNAPSHOT is a commit id, SESSION@2:pre, SESSION@2:post or SESSION@TIME. With only a session,
    or nothing, it is the state before the latest compaction.
    """
    output.only_one(resume=resume, decisions=decisions, file=file)
    output.only_one(resume=resume, output=target)
    output.only_one(at=at, line=line, version=number)
    output.only_one(decisions=decisions, as_json=as_json)
    if (line or project or config_dir) and not resume:
        raise click.UsageError("--line, --project and --config-dir go with --resume.")
    if (number or everything) and file is None:
        raise click.UsageError("--version and --all go with --file.")
    if at and not (resume or file):
        raise click.UsageError("--at goes with --resume or --file.")
    if target:
        target = os.path.expanduser(target)
    if file is not None:
        if snapshot or not file:
            raise click.UsageError("--file takes a PATH and no SNAPSHOT. Use --version or --at.")
        from ccarchive.cli.restoring_files import restore_file

        restore_file(file, number, at, everything, target, force, as_json)
        return
    archive, name = here.named(snapshot, compacted=not (at or line))
    if decisions:
        _decisions(archive, name, target, force)
        return
    found = archive.snapshot(name, before_compaction=not (at or line))
    if found.altered:
        note("This snapshot was altered: `ccarchive erase` masked a text in it with asterisks.")
    if resume:
        from ccarchive.cli import resuming

        point = resuming.choose_point(found, line, at, force, may_ask=not as_json)
        source = _described(archive, found)
        resuming.resume(archive, found, source, point, project, config_dir, as_json)
    else:
        _extract(archive, found, target, force, as_json)


def _extract(
    archive: Archive, snapshot: Snapshot, target: str | None, force: bool, as_json: bool
) -> None:
    if snapshot.is_joined:
        note("Claude Code had cut this file, so the archived bytes from before the cut come first.")
    if target == "-":
        sys.stdout.buffer.writelines(snapshot.read())
        sys.stdout.buffer.flush()
        return
    path, *side = restore.to_disk(snapshot, target, force)
    restored = _described(archive, snapshot)
    if side:
        restored += f", with {count(len(side), 'side file')}"
    note(f"Restored {restored}. SHA-256 checked.")
    if as_json:
        output.show_json(
            {"session": snapshot.session, "path": path, "snapshot": snapshot.id, "files": side}
        )
    else:
        say(path)


def _described(archive: Archive, snapshot: Snapshot) -> str:
    label = archive.label(snapshot.session, snapshot.agent)
    when = times.friendly(snapshot.time)
    if not snapshot.compaction:
        return f"{label} as of {when}"
    side = {"pre-compact": "before", "post-compact": "after"}.get(snapshot.event, "at")
    return f"{label} {side} compaction {snapshot.compaction} ({when})"


def _decisions(archive: Archive, name: str, target: str | None, force: bool) -> None:
    from ccarchive.views.diff import markdown, wording

    change = archive.diff(name)
    label = archive.label(change.session, change.agent)
    if change.compaction is None:
        note(f"Session {label} has no compaction yet, so no decision has been lost.")
    elif change.unavailable:
        raise BadInputError(next(wording.caveats(change)))
    elif lines := markdown.decisions(change):
        output.export(target or "-", (f"{line}\n" for line in lines), force)
    else:
        note(wording.verdict(change))
    if change.losses.unchecked or change.incomplete:
        note("\n".join(wording.caveats(change)))
