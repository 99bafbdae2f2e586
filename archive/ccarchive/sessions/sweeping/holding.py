"""Keeping a session's files from Claude Code's cleanup until they are archived.

A held file is a hard link in a mirror of Claude Code's folder, so holding takes no time and no
space, and whatever finds a session's files finds them in the mirror too.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import digests, system
from ccarchive.base.home import Home
from ccarchive.base.long_paths import plain, reachable
from ccarchive.claude import folders

_FOLDER = "held"
_SUFFIX = ".mirror.json"


class Held(NamedTuple):
    session: str
    source: str  # where Claude Code has the transcript, or had it
    twin: str


class Mirror(NamedTuple):
    client: str
    root: str

    def twin_of(self, path: str) -> str:
        return reachable(self.root + plain(path).removeprefix(self.client))

    def keep(self, path: str) -> None:
        """Link one of Claude Code's files, or copy it where no link can be made."""
        path, twin = reachable(path), self.twin_of(path)
        if folders.readable(path, twin) == twin:
            return
        system.make_private_folders(os.path.dirname(twin))
        system.remove(twin)
        try:
            os.link(os.path.realpath(path), twin)
        except FileNotFoundError:
            pass
        except OSError:
            _copy(path, twin)


def lock(home: Home) -> system.Lock:
    return home.lock("held")


def mirror_for(home: Home, client: str, sample: str) -> Mirror:
    """The caller holds the lock. Links cannot cross file systems, so if `sample` cannot be linked
    into the home, the mirror lies in Claude Code's own folder, where the cleanup leaves it."""
    for known in _mirrors(home):
        if known.client == client:
            return known
    key = digests.of_text(client + home.root, 12)
    root = home.path(_FOLDER, key)
    beside = os.path.join(client, f"ccarchive-held-{key}")
    if not _can_link(sample, root) and _can_link(sample, beside):
        root = beside
    home.save(f"{_FOLDER}/{key}{_SUFFIX}", {"client": client, "beside": root == beside}, True)
    system.make_private_folders(root)
    system.write_file(os.path.join(root, ".gitignore"), [b"*\n"], durable=False)
    return Mirror(client, root)


def listed(home: Home, prefix: str = "") -> list[Held]:
    found = []
    for mirror in _mirrors(home):
        for session, twin in folders.Survey(mirror.root, prefix).transcripts:
            found.append(Held(session, mirror.client + twin.removeprefix(mirror.root), twin))
    return found


def roots(home: Home) -> list[str]:
    return [mirror.root for mirror in _mirrors(home)]


def release(home: Home, sessions: Iterable[str], with_plans: bool = True) -> None:
    """Let go of these sessions' files. A plan may be shared, so when they were archived, and not
    excluded or forgotten, it stays until nothing is held any more."""
    gone = set(sessions)
    if not gone or not _mirrors(home):
        return
    with lock(home):
        for mirror in _mirrors(home):
            transcripts = folders.Survey(mirror.root).transcripts
            if all(session in gone for session, _ in transcripts):
                _remove(home, mirror)
                continue
            for session, twin in transcripts:
                if session in gone:
                    _let_go(twin, with_plans)


def _let_go(twin: str, with_plans: bool) -> None:
    plans: set[str] = set()
    if with_plans:
        plans = folders.shared_names(twin)
    for path in [*folders.side_files(twin, plans).values(), reachable(twin)]:
        system.remove(path)
        with suppress(OSError):  # ends at the mirror's top, which is never empty
            os.removedirs(os.path.dirname(path))


def _mirrors(home: Home) -> list[Mirror]:
    return [mirror for _, mirror in _notes(home)]


def _notes(home: Home) -> Iterator[tuple[str, Mirror]]:
    """A note cannot name a mirror's path, only choose between two, as that path gets deleted."""
    for entry in system.listing(home.path(_FOLDER)):
        key = entry.name.removesuffix(_SUFFIX)
        note = home.load(f"{_FOLDER}/{key}{_SUFFIX}")
        if key == entry.name or len(key) != 12 or not isinstance(note, dict):
            continue
        client = str(note.get("client"))
        root = home.path(_FOLDER, key)
        if note.get("beside"):
            root = os.path.join(client, f"ccarchive-held-{key}")
        yield entry.path, Mirror(client, root)


def _remove(home: Home, mirror: Mirror) -> None:
    system.remove_tree(reachable(mirror.root, always=True))
    for note, known in list(_notes(home)):
        if known == mirror:
            system.remove(note)
    with suppress(OSError):
        os.rmdir(home.path(_FOLDER))


def _can_link(sample: str, folder: str) -> bool:
    trial = os.path.join(folder, "trial")
    try:
        system.make_private_folders(folder)
        system.remove(trial)
        os.link(os.path.realpath(reachable(sample)), trial)
    except OSError:
        with suppress(OSError):
            os.rmdir(folder)
        return False
    system.remove(trial)
    return True


def _copy(path: str, twin: str) -> None:
    with suppress(FileNotFoundError), system.open_regular(path) as file:
        status = os.fstat(file.fileno())
        system.write_file(twin, iter(lambda: file.read(1 << 20), b""), durable=False)
        os.utime(twin, ns=(status.st_atime_ns, status.st_mtime_ns))
