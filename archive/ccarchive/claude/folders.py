"""Finding a session's files in the client's folder. That folder holds credentials too, so only
what is listed here is ever read, and no link is followed."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ccarchive.base import projects, system
from ccarchive.base.errors import AmbiguousError, NotFoundError
from ccarchive.base.home import client_folder
from ccarchive.base.projects import Project
from ccarchive.base.system import listing

_SIDE_FILES = re.compile(
    r"subagents/(.+/)?[^/]+\.(jsonl|meta\.json)|tool-results/.+"
    r"|tasks/([^/]+\.json|\.highwatermark)|plans/[^/]+\.md"
)
_SLUG_LENGTH = 200
_PEEK = 1 << 16


class Beginning(NamedTuple):
    launch: str
    first_uuid: str
    session: str = ""  # for an older client's subagent, the session that started it


def session_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def slug(launch: str) -> str:
    """The client's name for a launch folder, which it derives from UTF-16 units."""
    units = memoryview(launch.encode("utf-16-le", "surrogatepass")).cast("H")
    name = "".join(chr(u) if u < 128 and chr(u).isalnum() else "-" for u in units)
    if len(name) <= _SLUG_LENGTH:
        return name
    digest = 0
    for unit in units:
        digest = (digest * 31 + unit) & 0xFFFFFFFF
    digest, suffix = min(digest, 2**32 - digest), ""
    while digest or not suffix:
        digest, digit = divmod(digest, 36)
        suffix = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + suffix
    return f"{name[:_SLUG_LENGTH]}-{suffix}"


def transcript_path(launch: str, session: str) -> str:
    return os.path.join(client_folder(), "projects", slug(launch), f"{session}.jsonl")


def is_filed_under(transcript: str, launch: str) -> bool:
    return slug(launch) == os.path.basename(os.path.dirname(transcript))


def config_of(transcript: str) -> str | None:
    config, name = os.path.split(os.path.dirname(os.path.dirname(transcript)))
    return config if name == "projects" else None


def locate(session: str, hint: str = "") -> str | None:
    """A session's transcript, even if `hint` is empty or stale."""
    name = f"{session}.jsonl"
    if os.path.basename(hint) == name and is_transcript(hint):
        return os.path.abspath(hint)
    found = [
        path
        for config in {client_folder(), config_of(hint) or client_folder()}
        for project in listing(os.path.join(config, "projects"))
        if os.path.basename(name) == name
        and is_transcript(path := os.path.join(project.path, name))
    ]
    if not found and hint.endswith(".jsonl") and is_transcript(hint):
        return os.path.abspath(hint)
    return max(found, key=os.path.getmtime, default=None)


def find(name: str, project: Project) -> str:
    """A live transcript by its path, its session's id or a prefix; by default, the latest here."""
    if os.path.exists(path := os.path.expanduser(name)):
        return os.path.abspath(path)
    live = sorted(transcripts(client_folder(), name), key=os.path.getmtime, reverse=True)
    if not name:
        own = (path for path in live if project.is_home_of(projects.around(beginning(path).launch)))
        found = list(islice(own, 1))
    else:
        found = [path for path in live if session_of(path) == name] or live
    if len(sessions := set(map(session_of, found))) > 1:
        raise AmbiguousError(repr(name), sorted(sessions))
    if not found:
        missing = (
            f"no file or live session called {name!r}"
            if name
            else f"no live session of {project.root}"
        )
        raise NotFoundError(f"There is {missing}. Give a transcript's path, or use --all.")
    return found[0]


def is_transcript(path: str) -> bool:
    """A link counts only if it leads to the same transcript kept elsewhere."""
    if os.path.islink(path) and os.path.basename(os.path.realpath(path)) != os.path.basename(path):
        return False
    return os.path.isfile(path)


def transcripts(config: str, prefix: str = "") -> Iterator[str]:
    return (path for _, path in Survey(config, prefix).transcripts)


class Survey:
    """One listing of the client's folder, which spares a sweep several look-ups per session."""

    def __init__(self, config: str, prefix: str = "") -> None:
        self.transcripts: list[tuple[str, str]] = []  # session and path
        self._with_folder = {entry.name for entry in listing(os.path.join(config, "tasks"))}
        self._plans = {entry.name for entry in listing(os.path.join(config, "plans"))}
        for project in listing(os.path.join(config, "projects")):
            for entry in listing(project.path):
                if not (name := entry.name).startswith(prefix):
                    continue
                if not name.endswith(".jsonl"):
                    self._with_folder.add(name)
                elif entry.is_file(follow_symlinks=False) or is_transcript(entry.path):
                    self.transcripts.append((name[: -len(".jsonl")], entry.path))

    def may_have_side_files(self, session: str, plans: Iterable[str]) -> bool:
        return session in self._with_folder or not self._plans.isdisjoint(plans)


def side_files(transcript: str, plans: Iterable[str] = ()) -> dict[str, str]:
    """The paths of a session's other files, by their names in a snapshot."""
    found: dict[str, str] = {}
    beside = os.path.splitext(transcript)[0]
    if _is_folder(beside):
        for name in ("subagents", "tool-results"):
            found.update(_files_under(os.path.join(beside, name), name))
    if config := config_of(transcript):
        found.update(_files_under(os.path.join(config, "tasks", session_of(transcript)), "tasks"))
        for plan in plans:
            path = os.path.join(config, "plans", plan)
            if (
                os.path.isfile(path)
                and _is_folder(os.path.dirname(path))
                and not system.is_link(path)
            ):
                found[f"plans/{plan}"] = path
    return {name: path for name, path in found.items() if is_side_name(name)}


def is_side_name(name: str) -> bool:
    """Also guards restore: no name from an archive may lead out of the folder it is put in."""
    unsafe = re.search(r"[\\\x00-\x1f]|(^|/)[. ]*(/|$)", name) or system.reserves(name)
    return bool(_SIDE_FILES.fullmatch(name)) and not unsafe


def side_path(transcript: str, name: str) -> str:
    """Where the client looks for a side file."""
    config = config_of(transcript)
    kind, _, rest = name.partition("/")
    if config and kind == "tasks":
        return os.path.join(config, kind, session_of(transcript), rest)
    if config and kind == "plans":
        return os.path.join(config, kind, rest)
    return os.path.join(os.path.splitext(transcript)[0], *name.split("/"))


def beginning(transcript: str) -> Beginning:
    """The launch folder, first message and session id, read from the two ends of the file."""
    folders: list[str] = []
    uuids: list[str] = []
    sessions: list[str] = []
    with system.open_regular(transcript) as file:
        block = b""
        while not folders and (more := file.read(_PEEK)):
            block = block[-4096:] + more
            folders, uuids = _values("cwd", block), uuids or _values("uuid", block)
            sessions = sessions or _values("sessionId", block)
        if folders and not is_filed_under(transcript, folders[0]):
            # A copy that was resumed in another folder still opens with the old one.
            file.seek(max(os.fstat(file.fileno()).st_size - _PEEK, 0))
            later = dict.fromkeys(folders + _values("cwd", file.read(_PEEK)))
            folders = [folder for folder in later if is_filed_under(transcript, folder)] or folders
    return Beginning(*(values[0] if values else "" for values in (folders, uuids, sessions)))


def _values(key: str, block: bytes) -> list[str]:
    found = []
    for quoted in re.findall(rb'"%s": ?("(?:[^"\\\n]|\\.){1,2000}")' % key.encode(), block):
        with suppress(ValueError):
            value = json.loads(quoted)
            if value.isprintable() or "\u3000" in value:
                found.append(value)
    return found


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not system.is_link(path)


def _files_under(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    for entry in listing(folder) if _is_folder(folder) else []:
        if entry.is_file(follow_symlinks=False):
            yield f"{prefix}/{entry.name}", entry.path
        elif prefix.count("/") < 8:
            yield from _files_under(entry.path, f"{prefix}/{entry.name}")
