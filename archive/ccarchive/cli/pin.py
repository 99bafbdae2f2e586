import click

from ccarchive.base.text import one_line
from ccarchive.cli import complete, output
from ccarchive.cli.output import note, say
from ccarchive.memory import recall
from ccarchive.sessions import pins
from ccarchive.sessions.names import Names, current_project, current_session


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

    Inside Claude Code a pin is for the current session; elsewhere, for this project.
    """
    output.only_one(session=session, project=for_project)
    names, project = output.names(), current_project()
    if session and session != current_session():
        entry = names.lines(session)[0]
        session, project = entry.session, project if entry.is_in(project) else entry.project
    session = "" if for_project else session or current_session()
    repository = names.repository
    if words == ("remove",) or removing == "":
        raise click.UsageError("Say which pin to remove; `ccarchive pin list` shows their ids.")
    if len(words) == 2 and words[0] == "remove":
        removing = words[1]
    if removing is not None:
        pin = pins.remove(repository, removing, project, _sessions(names, session))
        _report(pin, f"Removed: {one_line(pin.text)}", as_json)
    elif listing or words in ((), ("list",)):
        _list(pins.active(repository, project, _sessions(names, session)), names, as_json)
    else:
        pin = pins.add(repository, " ".join(words), project, session)
        where = f"session {session[:8]}" if session else f"the project {project.root}"
        _report(pin, f"Pinned {pin.id} for {where}.", as_json)
        if not recall.all_fit(pins.active(repository, project, [session])):
            note("The pins no longer all fit in what Claude Code passes on. Remove some.")


def _report(pin: pins.Pin, message: str, as_json: bool) -> None:
    if as_json:
        output.show_json(_as_json(pin))
    else:
        say(message)


def _as_json(pin: pins.Pin) -> dict[str, str | None]:
    session = pin.key if pin.scope == "session" else None
    return {"id": pin.id, "text": pin.text, "time": pin.time, "session": session}


def _sessions(names: Names, session: str) -> list[str]:
    """Outside a session, the pins of all of this project's sessions are in view."""
    return [session] if session else [e.session for e in names.sessions(project=current_project())]


def _list(found: list[pins.Pin], names: Names, as_json: bool) -> None:
    if as_json:
        output.show_json(list(map(_as_json, found)))
    elif not found:
        say('No pins here. Add one with: ccarchive pin "never edit the migrations"')
    else:
        for pin in found:
            where = "project" if pin.scope == "project" else names.short(pin.key)
            say(f"{pin.id}  {where:<8}  {one_line(pin.text)}")
