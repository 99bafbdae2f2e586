import click

from ccarchive.api import Archive
from ccarchive.base.projects import Project
from ccarchive.base.text import one_line
from ccarchive.cli import complete, here, output
from ccarchive.cli.output import note, say
from ccarchive.memory import pinned
from ccarchive.sessions.pins import Pin


@click.command("pin")
@click.argument("words", nargs=-1, metavar="[TEXT | list | remove ID]")
@click.option("--session", shell_complete=complete.sessions, help="For this session only.")
@click.option("--project", "for_project", is_flag=True, help="For every session of this project.")
@click.option("--list", "listing", is_flag=True, help="The same as `pin list`.")
@click.option("--remove", "removing", metavar="ID", help="The same as `pin remove ID`.")
@output.json_option
def command(
    words: tuple[str, ...],
    session: str | None,
    for_project: bool,
    listing: bool,
    removing: str | None,
    as_json: bool,
) -> None:
    """Pin words that go back to the model after every compaction.

    Inside Claude Code a pin is for the current session; elsewhere, for this project. Put a text
    that begins with "remove" or "list" in quotes.
    """
    output.only_one(session=session, project=for_project)
    archive = Archive.open()
    project, session = _scope(session, for_project)
    first = "".join(words[:1]).lower()
    if first in pinned.REMOVING:
        removing = " ".join(words[1:])
    elif first in pinned.LISTING:
        listing = True
        if words[1:]:
            raise click.UsageError("`pin list` takes no words. To pin that text, put it in quotes.")
    elif words and removing:
        removing = " ".join([removing, *words])
    if removing == "" and len(words) < 2:
        raise click.UsageError("Say which pin to remove; `ccarchive pin list` shows their ids.")
    if session and (removing or listing or not words):
        archive = here.archive(name=session)  # a pin that a handoff brought is in its transcript
    if removing is not None:
        pin = archive.unpin(removing, project, session)
        _report(pin, f"Removed: {one_line(pin.text)}", as_json)
    elif listing or not words:
        _list(archive, archive.pins(project, session), as_json)
    else:
        pin = archive.pin(" ".join(words), project, session)
        where = f"the project {project.root}"
        if session:
            where = f"session {session[:8]}"
        _report(pin, f"Pinned {pin.id} for {where}.", as_json)
        together = [
            one.text for one in archive.pins(project, session) if one.session in (None, session)
        ]
        if pinned.fitting(together) != together:
            note("The pins no longer all fit in what Claude Code passes on. Remove some.")


def _scope(name: str | None, for_project: bool) -> tuple[Project, str]:
    """The project and the session, if any, that the pins are for."""
    project = here.project()
    if for_project:
        return project, ""
    if not name or name == here.session():
        return project, here.session()
    archive, name = here.named(name)
    session = archive.session(name)
    if session.is_in(project):
        return project, session.id
    return session.project, session.id


def _report(pin: Pin, message: str, as_json: bool) -> None:
    if as_json:
        output.show_json(_as_json(pin))
    else:
        say(message)


def _as_json(pin: Pin) -> dict[str, str | None]:
    return {"id": pin.id, "text": pin.text, "time": pin.time, "session": pin.session}


def _list(archive: Archive, found: list[Pin], as_json: bool) -> None:
    if as_json:
        output.show_json(list(map(_as_json, found)))
    elif not found:
        say('No pins here. Add one with: ccarchive pin "never edit the migrations"')
    else:
        short = archive.shortener()
        for pin in found:
            say(f"{pin.id}  {short(pin.session or 'project'):<8}  {one_line(pin.text)}")
