"""Writing a version to disk. A recorded path is data: by itself it leads only into the project."""

from __future__ import annotations

import os
import re
import stat

from ccarchive.base import system
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import file_name
from ccarchive.recovery import restore
from ccarchive.recovery.files import forms, places
from ccarchive.recovery.files.forms import Content
from ccarchive.recovery.files.versions import Version

_SNIFFED = 1 << 16


def put_back(
    home: Home, version: Version, project: Project, target: str | None = None, force: bool = False
) -> str:
    """To `target`; or to its place, if that is in the project; or else under the archive's home."""
    content = content_of(version)
    name = _as_plain(version.path.rpartition("/")[2])
    if target is not None:
        path = os.path.abspath(target)
        if restore.names_folder(target):
            path = os.path.join(path, name)
    elif place := own_place(version.path, project):
        path = place
    else:
        folder = home.path("restored", file_name(version.session), str(version.sha256)[:10])
        home.create()
        system.make_private_folders(folder)
        path = os.path.join(folder, name)
    write(path, content, force)
    return path


def own_place(path: str, project: Project) -> str | None:
    """None for a file outside the working tree, in git's folder, or behind a link."""
    top = places.top_of(project)
    inside = places.below(path, top)
    if inside is None or not all(map(_is_plain, inside.split("/"))):
        return None
    place = os.path.join(os.path.realpath(top), *inside.split("/"))
    if os.path.realpath(place) != place:
        return None
    return place


def place_under(folder: str, name: str) -> str:
    """A relative or absolute `name`, as a path below `folder`."""
    place = os.path.join(os.path.realpath(folder), *map(_as_plain, name.lstrip("/").split("/")))
    if os.path.realpath(place) != place:
        raise BadInputError(f"{place} lies behind a link that leads elsewhere.")
    return place


def content_of(version: Version) -> bytes:
    """Where no line ends were recorded, those of the file that is on disk now."""
    content = version.state.content
    if content is None:
        raise NotFoundError(
            f"Only the patch of version {version.number} is known, not its content."
        )
    if version.state.form_known or not os.path.isfile(version.path):
        return content.to_bytes()
    with system.open_regular(version.path) as file:
        on_disk = Content.from_bytes(file.read(_SNIFFED))
    return forms.in_form_of(content.text, on_disk).to_bytes()


def write(path: str, content: bytes, force: bool) -> None:
    if os.path.isfile(path) and os.path.getsize(path) == len(content):
        with system.open_regular(path) as file:
            if file.read() == content:
                return
    restore.require_free(path, force)
    restore.require_drive(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    system.write_file(path, [content], mode=_mode(path, content))


def _mode(path: str, content: bytes) -> int:
    """That of the file which is replaced; else a new file's, and executable for a script."""
    if os.path.exists(path):
        return stat.S_IMODE(os.stat(path).st_mode)
    mask = os.umask(0o077)
    os.umask(mask)
    if content.startswith(b"#!"):
        return 0o777 & ~mask
    return 0o666 & ~mask


def _as_plain(name: str) -> str:
    if _is_plain(name):
        return name
    return file_name(name) or "file"


def _is_plain(part: str) -> bool:
    """Git's folder holds hooks and settings that run."""
    if part.rstrip(". ").lower() in ("", ".git") or system.reserves(part):
        return False
    return not re.search(r"[\\\x00-\x1f]", part)
