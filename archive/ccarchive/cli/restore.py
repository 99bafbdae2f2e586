import os
import sys

import click

from ccarchive.base import times
from ccarchive.base.errors import ArchiveError, BadInputError
from ccarchive.base.text import count
from ccarchive.cli import complete, output
from ccarchive.cli.output import note, say
from ccarchive.sessions.names import Names, current_project
from ccarchive.sessions.threads import ArchivedThread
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
    names = output.names()
    if decisions:
        _decisions(names, snapshot, target, force)
        return
    thread = names.snapshot(snapshot, before_compaction=not (at or line))
    if resume:
        _resume(names, thread, at, line, project, force, as_json)
    else:
        _extract(names, thread, target, force, as_json)


def _extract(
    names: Names, thread: ArchivedThread, target: str | None, force: bool, as_json: bool
) -> None:
    from ccarchive.recovery import restore

    if target == "-":
        sys.stdout.buffer.writelines(restore.stream(thread))
        sys.stdout.buffer.flush()
        return
    path, *side = restore.to_disk(thread, target and os.path.expanduser(target), force)
    beside = f", with {count(len(side), 'side file')}" if side else ""
    note(f"Restored {_described(names, thread)}{beside}. SHA-256 checked.")
    if as_json:
        output.show_json(
            {"session": thread.session, "path": path, "snapshot": thread.tip.id, "files": side}
        )
    else:
        say(path)


def _resume(
    names: Names,
    thread: ArchivedThread,
    at: str | None,
    line: int | None,
    project: str | None,
    force: bool,
    as_json: bool,
) -> None:
    from ccarchive.recovery import resume

    newest = names.newest(thread)
    moment = at and times.parse(at, thread.tip.manifest["active"], end=True)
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
    folder = (
        os.path.realpath(project) if project else resume.folder_for(thread.tip, current_project())
    )
    made = resume.resume(thread, point, folder)
    if as_json:
        output.show_json({"session": made.session, "path": made.path, "command": made.command})
        return
    note(f"Made a new session from {_described(names, thread)}.")
    if newest.tip.id != thread.tip.id:
        note(f"The original is untouched; for its latest state, restore {names.label(thread)}@now")
    note("To go on, run:")
    say(made.command)
    if not project and folder != (launch := thread.tip.manifest["project"]["launch"]):
        note(f"The session began in {launch}. For another folder than the above, use --project.")
    if "DISABLE_AUTO_COMPACT" in made.command:
        note(
            "The context is nearly full, so this turns automatic compaction off. "
            "/compact still works."
        )


def _described(names: Names, thread: ArchivedThread) -> str:
    manifest = thread.tip.manifest
    event = f"{manifest['event']} {manifest['compaction'] or ''}".strip()
    return f"{names.label(thread)} at {event}, {times.friendly(manifest['time'])}"


def _decisions(names: Names, snapshot: str | None, target: str | None, force: bool) -> None:
    from ccarchive.sessions import changes
    from ccarchive.views import conversation, labels

    thread, number = names.compaction(snapshot or "", None)
    change = changes.of_thread(names.home, thread, number)
    if change.compaction is None:
        note(f"Session {names.label(thread)} has no compaction yet, so no decision has been lost.")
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
