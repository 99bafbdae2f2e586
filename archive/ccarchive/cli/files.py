import os
import sys
from collections.abc import Iterable

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.errors import AmbiguousError, ArchiveError, BadInputError, NotFoundError
from ccarchive.base.text import count
from ccarchive.cli import complete, here, output
from ccarchive.cli.output import note, say
from ccarchive.recovery.files import places, putting
from ccarchive.recovery.files.history import Files
from ccarchive.recovery.files.versions import Version
from ccarchive.views import files as view
from ccarchive.views.terminal import argument


@click.command("files")
@click.argument("path", required=False, type=click.Path(readable=False))
@click.option("--all", "everything", is_flag=True, help="Look in every project's sessions.")
@click.option(
    "--session", metavar="SESSION", shell_complete=complete.sessions, help="Only its changes."
)
@click.option("--since", metavar="TIME", help="Only changes from this time on.")
@click.option("-p", "--patch", is_flag=True, help="Show each version's patch.")
@click.option("--version", "number", type=click.IntRange(1), metavar="N", help="Print version N.")
@output.json_option
def command(
    path: str | None,
    everything: bool,
    session: str | None,
    since: str | None,
    patch: bool,
    number: int | None,
    as_json: bool,
) -> None:
    """List the files that sessions changed, or the versions of one.

    PATH is relative, absolute, a unique ending or a glob, and need not exist any more.
    `ccarchive restore --file PATH` brings a version back.
    """
    output.only_one(version=number, as_json=as_json)
    if (patch or number) and not path:
        raise click.UsageError("--patch and --version need a PATH.")
    start = ""
    if since:
        start = times.parse(since)
    archive, files, session = open_files(everything, session)
    if not path:
        _list(files, session, start, everything, as_json)
    elif number:
        versions = files.versions(one_path(files, path, everything))
        _print(files, numbered(versions, number), patch)
    else:
        histories = {}
        for found in _paths(files, path, everything):
            versions = [version for version in files.versions(found) if version.time >= start]
            histories[found] = [v for v in versions if not session or v.is_in(session)]
        _show(archive, files, histories, patch, everything, as_json)
    note_damage(files)


def open_files(everything: bool, session: str | None = None) -> tuple[Archive, Files, str]:
    """With the session's full id. A session of another project is looked at in that project."""
    project = here.scope(everything)
    archive = here.archive(project)
    if session:
        archive, name = here.named(session)
        named = archive.session(name)
        session = named.id
        if project and not named.is_in(project):
            project = named.project
    progress = output.progress("Indexing files")
    files = Files(archive.home, archive.sessions(project), here.project(), progress)
    return archive, files, session or ""


def find(files: Files, typed: str, everything: bool) -> list[str]:
    found = files.find(typed, os.getcwd())
    if not found and everything:
        raise NotFoundError(
            f"No archived session changed or read {typed}. `ccarchive files --all` lists the files."
        )
    if not found:
        raise NotFoundError(
            f"No session of this project changed or read {typed}. "
            "`ccarchive files` lists the files, and --all looks in every project."
        )
    return found


def one_path(files: Files, typed: str, everything: bool) -> str:
    found = find(files, typed, everything)
    if len(found) > 1:
        raise AmbiguousError(typed, [files.name(path) for path in found])
    return found[0]


def numbered(versions: list[Version], number: int) -> Version:
    if number > len(versions):
        raise BadInputError(
            f"There is no version {number}: the file has {count(len(versions), 'version')}."
        )
    return versions[number - 1]


def note_damage(files: Files) -> None:
    for session in files.damaged:
        note(f"Session {session} is damaged, so versions may be missing. Run `ccarchive verify`.")


def _paths(files: Files, typed: str, everything: bool) -> list[str]:
    if places.is_glob(typed):
        return find(files, typed, everything)
    return [one_path(files, typed, everything)]


def _list(files: Files, session: str, since: str, everything: bool, as_json: bool) -> None:
    changed = files.changed(session, since)
    if as_json:
        output.show_json(list(map(view.listing_data, changed)))
    elif changed:
        _page(view.listing(changed), "Narrow it with --since or --session.")
        note("`ccarchive files PATH` lists a file's versions.")
    elif everything or session or since:
        say("No changed file was found.")
    else:
        say("No archived session of this project changed a file. --all looks in every project.")


def _show(
    archive: Archive,
    files: Files,
    histories: dict[str, list[Version]],
    patch: bool,
    everything: bool,
    as_json: bool,
) -> None:
    histories = {path: versions for path, versions in histories.items() if versions}
    if as_json:
        rows = []
        for versions in histories.values():
            rows += [view.version_data(version, patch) for version in versions]
        output.show_json(rows)
        return
    if not histories:
        say("No version of that file was found.")
        return
    lines, short = [], archive.shortener()
    for path, versions in histories.items():
        lines += ["", *view.history(files.name(path), versions, short, output.columns(), patch)]
    _page(lines[1:], "Narrow it with --since, or see one with --version N.")
    again = "ccarchive restore --file PATH --version N"
    if len(histories) == 1:
        again = again.replace("PATH", argument(files.name(next(iter(histories)))))
    if everything:
        again += " --all"
    note(f"\nTo bring one back: {again}")


def _print(files: Files, version: Version, patch: bool) -> None:
    if patch:
        lines = view.history(files.name(version.path), [version], str, output.columns(), patch)
        _page(lines, "Leave out --patch for the content.")
        return
    if version.content is None:
        raise ArchiveError(f"Only the patch of version {version.number} is known. Add --patch.")
    if caveat := view.caveat(version):
        note(caveat)
    content = putting.content_of(version)
    if sys.stdout.isatty() or output.is_for_model():
        more = "`ccarchive restore --file PATH --version N -o FILE` writes it whole."
        _page(view.content(version), more)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _page(lines: Iterable[str], more: str) -> None:
    if output.is_for_model():
        lines = output.bounded(lines, lambda: more)
    output.show(lines)
