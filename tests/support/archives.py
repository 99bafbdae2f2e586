"""A machine's archive, worked on in this process, which is much quicker than its commands."""

import os
import shutil
from unittest import mock

from ccarchive.base.config import Config
from ccarchive.base.home import Home
from ccarchive.sessions.capturing.capture import Request, capture
from ccarchive.store import branches, snapshots
from ccarchive.store.repository import Repository


def home_of(machine):
    return Home(str(machine.home))


def repository_of(machine):
    return Repository(home_of(machine))


def save(machine, session, **options):
    request = Request(str(session.path), "manual", **options)
    return capture(repository_of(machine), Config({}), request)


def saved_sessions(machine, number, turns=1):
    """Each is saved after every turn."""
    sessions = [machine.session() for _ in range(number)]
    for turn in range(turns):
        for session in sessions:
            session.turn(f"turn {turn} of {session.id}")
            save(machine, session)
    return sessions


def contents(home):
    """The transcripts of all snapshots, by session, oldest first."""
    repository, found = Repository(Home(str(home))), {}
    for branch in branches.of_kind(repository.root, branches.SESSIONS):
        for snapshot in reversed(list(snapshots.history(repository, branch))):
            found.setdefault(branch.key, []).append(b"".join(snapshot.read(snapshot.main)))
    return found


def pack_files(machine):
    return set(machine.git_dir.glob("objects/pack/*.pack"))


def loose_files(machine):
    return set(machine.git_dir.glob("objects/??/*"))


def states_during(machine, action):
    """Copies of the home as a kill would leave it, before each change that `action` makes."""
    copies = []

    def copying(function):
        def change(path, *arguments, **options):
            if "archive.git" in str(path):
                copies.append(machine.root / f"killed-{len(copies)}")
                shutil.copytree(machine.home, copies[-1])
            return function(path, *arguments, **options)

        return change

    with (
        mock.patch("os.replace", copying(os.replace)),
        mock.patch("os.unlink", copying(os.unlink)),
    ):
        action()
    return copies
