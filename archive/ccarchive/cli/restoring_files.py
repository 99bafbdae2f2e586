"""What `restore --file` chooses and prints."""

import sys

from ccarchive.base import times
from ccarchive.base.errors import AmbiguousError, ArchiveError, BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.cli import files as finding
from ccarchive.cli import here, output
from ccarchive.cli.output import note, say
from ccarchive.recovery import restore
from ccarchive.recovery.files import places, putting
from ccarchive.recovery.files.history import Files
from ccarchive.recovery.files.versions import Version
from ccarchive.views import files as view
from ccarchive.views.terminal import argument


def restore_file(
    typed: str,
    number: int | None,
    at: str | None,
    everything: bool,
    target: str | None,
    force: bool,
    as_json: bool,
) -> None:
    archive, files, _ = finding.open_files(everything)
    paths = finding.find(files, typed, everything)
    into_folder = target is None or (target != "-" and restore.names_folder(target))
    if len(paths) > 1:
        if number or not into_folder or not places.is_glob(typed):
            raise AmbiguousError(typed, [files.name(path) for path in paths])
        _restore_many(archive.home, files, paths, at, target, force, as_json)
        return
    version = _choose(files, paths[0], number, at)
    finding.note_damage(files)
    if target == "-":
        _note_doubts(files, version)
        sys.stdout.buffer.write(putting.content_of(version))
        sys.stdout.buffer.flush()
        return
    written = putting.put_back(archive.home, version, here.project(), target, force)
    name, when = files.name(version.path), times.friendly(version.time)
    note(f"Restored version {version.number} of {name} ({version.source}, {when}).")
    _note_doubts(files, version)
    if target is None and not putting.own_place(version.path, here.project()):
        note("Its place is not plainly in this project, so it is here instead; -o chooses a path:")
    if as_json:
        output.show_json(view.version_data(version) | {"written": written})
    else:
        say(written)


def _restore_many(
    home: Home,
    files: Files,
    paths: list[str],
    at: str | None,
    folder: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """One that cannot be restored does not hold up the others."""
    project, restored = here.project(), []
    for path in paths:
        try:
            version = _choose(files, path, None, at)
            target = None
            if folder:
                target = putting.place_under(folder, files.name(path))
            written = putting.put_back(home, version, project, target, force)
        except (BadInputError, NotFoundError, OSError) as error:
            note(f"Skipped {files.name(path)}: {error}")
            continue
        _note_doubts(files, version)
        restored.append(view.version_data(version) | {"written": written})
        if not as_json:
            say(written)
    finding.note_damage(files)
    if as_json:
        output.show_json(restored)
    if len(restored) < len(paths):
        raise ArchiveError(f"Restored {len(restored)} of {len(paths)} files.")


def _choose(files: Files, path: str, number: int | None, at: str | None) -> Version:
    versions, name = files.versions(path), argument(files.name(path))
    if not versions:
        raise NotFoundError(f"Only parts of {name} were read, so no version of it is known.")
    chosen = versions[-1]
    if number:
        chosen = finding.numbered(versions, number)
    elif at:
        limit = times.parse(at, versions[-1].time or None, end=True)
        earlier = [version for version in versions if version.time <= limit]
        if not earlier:
            raise NotFoundError(
                f"The first version of {name} is of {times.dated(versions[0].time)}."
            )
        chosen = earlier[-1]
    if chosen.content is None:
        advice = f"`ccarchive files {name} --patch` shows it."
        known = [version for version in versions[: chosen.number] if version.content is not None]
        if known:
            advice += f" The latest before it that is known whole is --version {known[-1].number}."
        raise NotFoundError(f"Only the patch of version {chosen.number} is known. {advice}")
    return chosen


def _note_doubts(files: Files, version: Version) -> None:
    name = files.name(version.path)
    if caveat := view.caveat(version):
        note(f"{name}: {caveat}")
    if putting.content_of(version) != version.content:
        note(f"{name}: Its line ends were not recorded, so it has those of the file on disk.")
