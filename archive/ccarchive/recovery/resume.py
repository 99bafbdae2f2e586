"""A new session that goes on from a snapshot, in the same project, account and model."""

from __future__ import annotations

import os
import re
import uuid
from dataclasses import dataclass

from ccarchive.base import cache, projects, shells, system, times
from ccarchive.base.home import client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders, models, sides
from ccarchive.recovery import copying
from ccarchive.recovery.point import ROOM_TO_WORK, Point
from ccarchive.sessions import pins
from ccarchive.sessions.rules.moves import Moves
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.snapshots import StoredSnapshot

_CONFIG_VARIABLE = "CLAUDE_CONFIG_DIR"
_COPIES = "copies"
_TITLE_OF_A_COPY = r"Copy ([\d.]+): (.*?)(?: \(restored from [^()]*\))?"


@dataclass(frozen=True)
class Resumed:
    session: str
    path: str
    folder: str
    config: str  # Claude Code's folder, which decides the account
    argv: tuple[str, ...]
    variables: dict[str, str | None]  # None: it must be unset

    @property
    def command(self) -> str:
        """For the user's shell."""
        variables = {name: value for name, value in self.variables.items() if value is not None}
        words = list(self.argv)
        for name in self.variables.keys() - variables.keys():
            if shells.current() != shells.POSIX:
                variables[name] = ""  # which is how the shells of Windows unset one
            else:
                words[:0] = ["env", "-u", name]
        return shells.command(self.folder, variables, words)

    @property
    def environment(self) -> dict[str, str]:
        """For running `argv` in `folder` from this process."""
        merged = {**os.environ, **self.variables}
        return {name: value for name, value in merged.items() if value is not None}

    @property
    def stops_compaction(self) -> bool:
        return "DISABLE_AUTO_COMPACT" in self.variables


def resume(thread: ArchivedThread, point: Point, folder: str, config: str = "") -> Resumed:
    snapshot, session = thread.tip, str(uuid.uuid4())
    config = config or config_for(snapshot)
    path = folders.transcript_path(folder, session, config)
    copying.write_copy(thread, point, path, folder, _title(thread, session))
    for pin in pins.of_key(snapshot.repository, thread.session):
        pins.add(snapshot.repository, pin.text, projects.around(folder), session)
    argv = ["claude", "--resume", session]
    variables = _account_variables(config)
    if point.large_model:
        argv += ["--model", point.large_model]
    if _would_compact(point, folder, config):
        variables["DISABLE_AUTO_COMPACT"] = "1"
    return Resumed(session, path, folder, config, tuple(argv), variables)


def folder_for(snapshot: StoredSnapshot, here: Project, same_project_only: bool = False) -> str:
    """The launch folder, or what corresponds to it in the checkout that the user is in."""
    recorded = Project(**snapshot.manifest["project"])
    now = Moves.load(snapshot.repository.home).current(recorded, snapshot.manifest["active"])
    below = re.split(r"[/\\]", recorded.launch.removeprefix(recorded.root))
    below = [part for part in below if part not in ("", "..")]
    launch = recorded.launch
    if now.root != recorded.root:
        launch = os.path.join(now.root, *below)
    same_project = here.is_home_of(now, True) or (_is_foreign(snapshot) and here.name == now.name)
    if os.path.isdir(launch) and (here.root == now.root or not same_project):
        return os.path.realpath(launch)
    if not same_project and same_project_only:
        return launch
    twin = os.path.join(here.root, *below)
    if same_project and os.path.isdir(twin):
        return twin
    return here.launch


def recorded_config(snapshot: StoredSnapshot) -> str | None:
    """The folder of Claude Code that held the session, if that was on this machine."""
    if _is_foreign(snapshot):
        return None
    return sides.config_of(snapshot.manifest["source"])


def config_for(snapshot: StoredSnapshot) -> str:
    """The session's own folder if Claude Code is set up there, which it is not in a backup."""
    own = recorded_config(snapshot)
    if not own or not os.path.isdir(own) or is_same_folder(own, client_folder()):
        return client_folder()
    if _is_default(own) or os.path.exists(os.path.join(own, ".claude.json")):
        return own
    return client_folder()


def is_same_folder(one: str, other: str) -> bool:
    first, second = (system.comparable(os.path.realpath(path)) for path in (one, other))
    return first == second


def _is_default(config: str) -> bool:
    return is_same_folder(config, os.path.expanduser("~/.claude"))


def _is_foreign(snapshot: StoredSnapshot) -> bool:
    return snapshot.branch.origin != snapshot.repository.origin


def _account_variables(config: str) -> dict[str, str | None]:
    if is_same_folder(config, client_folder()):
        return {}
    # Named outright, the default folder is another account: its login is then sought inside it.
    if _is_default(config):
        return {_CONFIG_VARIABLE: None}
    return {_CONFIG_VARIABLE: config}


def _would_compact(point: Point, folder: str, config: str) -> bool:
    """Whether Claude Code would compact at once, or within a turn or two."""
    window = point.window
    if point.large_model:
        window = models.LARGE_WINDOW
    if point.tokens >= models.compaction_window(point.model, window, folder, config) - ROOM_TO_WORK:
        return True
    if point.compacted_at is None or window != point.window:
        return False
    return point.tokens >= 0.9 * point.compacted_at


def _title(thread: ArchivedThread, copy: str) -> str:
    """Numbered at the start, where a narrow listing still shows it."""
    home = thread.tip.repository.home
    number = str(len(cache.read(home, _COPIES, thread.session)) + 1)
    cache.write(home, _COPIES, [cache.Row(thread.session, copy, b"")], lambda: True)
    title = thread.title or thread.session[:8]
    if earlier := re.fullmatch(_TITLE_OF_A_COPY, title):
        number, title = f"{earlier[1]}.{number}", earlier[2]
    return f"Copy {number}: {title} (restored from {times.dated(thread.tip.manifest['time'])})"
