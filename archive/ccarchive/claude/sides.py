"""A session's files other than its transcript. Claude Code's folder holds credentials too, so only
what is listed here is ever read, and no link is followed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ccarchive.base import system
from ccarchive.base.home import client_folder
from ccarchive.base.long_paths import reachable

# In <project>/<session>/.
_BESIDE = (
    "subagents",
    "tool-results",
    "workflows",
    "session-memory",
    "remote-agents",
    "mcp-tasks",
)
_TITLE = "custom-title.json"
# In <config>/<kind>/<session>/.
ADD_ONLY = ("file-history", "image-cache")  # each version is a new file, so the folder shows it
_PER_SESSION = ("tasks", "uploads", *ADD_ONLY)
_SUPERSEDED = ".jsonl.superseded-"
_ALLOWED = (
    r"subagents/(.+/)?[^/]+\.(jsonl|meta\.json)"
    r"|(tool-results|workflows|session-memory|remote-agents|mcp-tasks)/.+"
    r"|custom-title\.json"
    r"|(file-history|image-cache|uploads)/.+"
    r"|(tasks|task-lists/[^/]+)/([^/]+\.json|\.highwatermark)"
    r"|plans/[^/]+\.md"
    r"|todos/[^/]+\.json"
    r"|superseded/[^/]+"
)
_UNSAFE = r"[\\\x00-\x1f]|(^|/)[. ]*(/|$)"
_DEEPEST = 8


def session_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def config_of(transcript: str) -> str | None:
    """Claude Code's folder, if the transcript lies in one."""
    config, name = os.path.split(os.path.dirname(os.path.dirname(transcript)))
    if name == "projects":
        return config
    return None


def side_files(transcript: str, plans: Iterable[str] = (), held: str = "") -> dict[str, str]:
    """The paths of a session's other files, by their names in a snapshot. `plans` are the shared
    files that the transcript names; `held` is its held twin, whose files fill the gaps."""
    plans = list(plans)
    found = _side_files(transcript, plans)
    if held:
        for name, path in _side_files(held, plans).items():
            found[name] = readable(found.get(name, path), path)
    return found


def named_task_lists(session: str) -> list[str]:
    """A list that the user has named shows only in the environment of the session's hooks."""
    name = os.environ.get("CLAUDE_CODE_TASK_LIST_ID")
    if name and os.environ.get("CLAUDE_CODE_SESSION_ID") == session:
        return [re.sub("[^A-Za-z0-9_-]", "-", name) + "/"]
    return []


def readable(live: str, held: str) -> str:
    """The held twin, which no cleanup can take away, unless the live file has changed since."""
    live, held = reachable(live), reachable(held)
    if not held:
        return live
    try:
        then = os.stat(held)
    except OSError:
        return live
    try:
        now = os.stat(live)
    except OSError:
        return held
    if (now.st_size, now.st_mtime_ns) == (then.st_size, then.st_mtime_ns):
        return held
    return live


def is_side_name(name: str) -> bool:
    """Also guards restore: no name from an archive may lead out of the folder it is put in."""
    is_unsafe = re.search(_UNSAFE, name) or system.reserves(name)
    return bool(re.fullmatch(_ALLOWED, name)) and not is_unsafe


def side_path(transcript: str, name: str) -> str:
    """Where Claude Code looks for a side file of the session with this transcript."""
    return reachable(_side_path(transcript, name))


def _side_path(transcript: str, name: str) -> str:
    config, session = config_of(transcript), session_of(transcript)
    beside = os.path.splitext(transcript)[0]
    kind, *rest = name.split("/")
    # A file in ~/projects/app lies as a transcript does, but ~ is not Claude Code's folder.
    is_slug = re.match("-|[A-Za-z]--", os.path.basename(os.path.dirname(transcript)))
    if config and (is_slug or config == client_folder()):
        if kind in _PER_SESSION:
            return os.path.join(config, kind, session, *rest)
        if kind == "plans":
            return os.path.join(config, kind, *rest)
        if kind == "task-lists":
            return os.path.join(config, "tasks", *rest)
        if kind == "todos":
            return os.path.join(config, kind, f"{session}-{rest[0].replace('SESSION', session)}")
        if kind == "superseded":
            return beside + _SUPERSEDED + rest[0]
    return os.path.join(beside, kind, *rest)


def owner_of(name: str) -> str:
    """The session that an entry of a project's folder, or of todos/, belongs to."""
    return name.partition(_SUPERSEDED)[0].partition("-agent-")[0]


def _side_files(transcript: str, shared: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    beside = reachable(os.path.splitext(transcript)[0])
    if _is_folder(beside):
        for entry in system.listing(beside):
            if entry.name in _BESIDE:
                found.update(_files_under(entry.path, entry.name))
            elif entry.name == _TITLE and entry.is_file(follow_symlinks=False):
                found[_TITLE] = entry.path
    config = config_of(transcript)
    if config:
        found.update(_in_config(config, transcript))
        found.update(_shared(config, shared))
    return {name: reachable(path) for name, path in found.items() if is_side_name(name)}


def _in_config(config: str, transcript: str) -> Iterator[tuple[str, str]]:
    session = session_of(transcript)
    for kind in _PER_SESSION:
        yield from _files_under(os.path.join(config, kind, session), kind)
    for entry in _loose_files(os.path.dirname(transcript), _SUPERSEDED).get(session, []):
        yield f"superseded/{entry.name.partition(_SUPERSEDED)[2]}", entry.path
    for entry in _loose_files(os.path.join(config, "todos"), "-agent-").get(session, []):
        rest = entry.name.removeprefix(f"{session}-")
        yield f"todos/{rest.replace(session, 'SESSION')}", entry.path


def _shared(config: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """A name is a plan's, or that of a task list followed by a slash."""
    for name in names:
        if name.endswith("/"):
            if is_side_name(f"task-lists/{name}.highwatermark"):
                folder = os.path.join(config, "tasks", name[:-1])
                yield from _files_under(folder, f"task-lists/{name[:-1]}")
            continue
        path = os.path.join(config, "plans", name)
        if os.path.isfile(path) and _is_folder(os.path.dirname(path)) and not system.is_link(path):
            yield f"plans/{name}", path


def _loose_files(folder: str, sign: str) -> dict[str, list[os.DirEntry[str]]]:
    """By session. An import asks for every session, so a folder is listed once per change."""
    try:
        folder = reachable(folder)
        stamp = system.fingerprint(os.stat(folder))
    except OSError:
        return {}
    if stamp is None:
        return _list_loose.__wrapped__(folder, sign, "")
    return _list_loose(folder, sign, stamp)


@lru_cache(maxsize=512)
def _list_loose(folder: str, sign: str, stamp: str) -> dict[str, list[os.DirEntry[str]]]:
    found: dict[str, list[os.DirEntry[str]]] = {}
    for entry in system.listing(folder):
        if sign in entry.name and entry.is_file(follow_symlinks=False):
            found.setdefault(entry.name.partition(sign)[0], []).append(entry)
    return found


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not system.is_link(path)


def _files_under(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    folder = reachable(folder)
    if not _is_folder(folder):
        return
    for entry in system.listing(folder):
        if entry.is_file(follow_symlinks=False):
            yield f"{prefix}/{entry.name}", entry.path
        elif prefix.count("/") < _DEEPEST:
            yield from _files_under(entry.path, f"{prefix}/{entry.name}")
