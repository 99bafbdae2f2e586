"""Two machines append, exclude, forget, erase, pack, sync and go back to backups, in any order.

A model says how many turns of each session every place may hold, and must hold.
"""

import os
import random
import shutil
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

from ccarchive import Archive
from ccarchive.base import config, config_edit
from ccarchive.sessions.rules import consent
from ccarchive.store.objects import Objects
from ccarchive.sync.exchange import sync
from ccarchive.sync.keys import Key
from ccarchive.upkeep import choice, erase, forget, pack
from tests.support import faults
from tests.support.erasing import masked
from tests.support.machine import Machine

SEEDS = int(os.environ.get("CCARCHIVE_TEST_SEEDS", "8"))
STEPS = 30
SECRET = "zebra7quokka4mandolin"


@dataclass
class Knowledge:
    held: set = field(default_factory=set)  # a session's number, and how many turns it had
    forgotten: set = field(default_factory=set)  # likewise
    has_erased: bool = False

    def obey(self):
        for number, turns in self.forgotten:
            self.held = {(n, t) for n, t in self.held if n != number or t > turns}

    def shown(self, data):
        if data and self.has_erased:
            return masked(data, SECRET)
        return data

    def most(self, number):
        return max((turns for n, turns in self.held if n == number), default=0)


class World:
    def __init__(self, root, monkeypatch):
        self.root, self.monkeypatch = root, monkeypatch
        self.machines = [Machine(root / name) for name in "ab"]
        self.projects = [root / "open", root / "secret"]
        self.url = root / "remote"
        for folder in (self.url, *self.projects):
            folder.mkdir()
        self.sessions = [
            self.machines[n % 2].session(project=self.projects[n // 2 % 2]) for n in range(4)
        ]
        self.versions = {}  # the bytes of each session, by its number and turns
        self.live = [{}, {}]  # the turns that each machine's transcripts have
        self.knows, self.remote, self.backups = [Knowledge(), Knowledge()], Knowledge(), {}
        self.key = None
        for side in (0, 1):
            archive = self.use(side)
            consent.cover(archive.home, consent.here("user"))
            sync(archive.home, archive.catch_up, str(self.url), self.key)
            self.key = str(self.machines[0].home / "sync.key")
            self.back_up(side)

    def use(self, side):
        for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CCARCHIVE_HOME"):
            self.monkeypatch.setenv(name, self.machines[side].env[name])
        return Archive.open()

    def excluded(self, side):
        patterns = config.load(self.use(side).home)["exclude"]
        return {n for n, session in enumerate(self.sessions) if str(session.cwd) in patterns}

    def append(self, side, number):
        number += side - number % 2
        session = self.sessions[number]
        turns = 1 + sum(n == number for n, _ in self.versions)
        if turns > 1 and not session.path.exists():
            session.raw(self.versions[number, turns - 1])
        answer = "Done."
        if session.cwd == self.projects[0]:
            answer = f"I used {SECRET}."
        session.turn(marker(number, turns), answer)
        self.versions[number, turns] = session.bytes
        self.live[side][number] = turns
        self.use(side).catch_up()
        self._caught_up(side)

    def copy_transcript(self, side, number):
        number += 1 - side - number % 2
        session = self.sessions[number]
        if session.path.exists():
            copy = self.machines[side].session(session.id, project=session.cwd)
            shutil.copy(session.path, copy.path)
            self.live[side][number] = self.live[1 - side][number]

    def clean_up(self, side, _=None):
        """Claude Code deletes its transcripts, so that the archive has the only copy."""
        for number in self.live[side]:
            session = self.sessions[number]
            self.machines[side].session(session.id, project=session.cwd).path.unlink()
        self.live[side] = {}

    def exclude(self, side, _=None):
        config_edit.set_exclusions(self.use(side).home, [str(self.projects[1])])

    def include(self, side, _=None):
        config_edit.set_exclusions(self.use(side).home, [])

    def forget(self, side, number):
        home, knows = self.use(side).home, self.knows[side]
        if knows.most(number):
            forget.execute(home, choice.plan(home, [self.sessions[number].id]))
            knows.forgotten.add((number, knows.most(number)))
            knows.obey()

    def erase(self, side, _=None):
        home = self.use(side).home
        erase.execute(home, erase.plan(home, [erase.of_text(home, SECRET)]), live=False)
        self.knows[side].has_erased = True

    def pack(self, side, _=None):
        pack.run(self.use(side).home)

    def sync(self, side, _=None):
        archive, knows = self.use(side), self.knows[side]
        assert not sync(archive.home, archive.catch_up).damaged
        knows.forgotten |= self.remote.forgotten
        self.remote.forgotten |= knows.forgotten
        knows.has_erased = self.remote.has_erased = knows.has_erased or self.remote.has_erased
        excluded = self.excluded(side)
        knows.held |= {(n, turns) for n, turns in self.remote.held if n not in excluded}
        self._caught_up(side)
        self.remote.held |= {(n, turns) for n, turns in knows.held if n not in excluded}
        before = set(self.remote.held)
        for place in (knows, self.remote):
            place.obey()
        # What outlives a forget has to be sent anew, and nothing excluded is sent.
        unsent = excluded & {number for number, _ in before - self.remote.held}
        self.remote.held = {(n, turns) for n, turns in self.remote.held if n not in unsent}

    def back_up(self, side, _=None):
        backup = self.machines[side].root / "backup"
        shutil.rmtree(backup, ignore_errors=True)
        shutil.copytree(self.machines[side].home, backup)
        self.backups[side] = deepcopy(self.knows[side])

    def restore_home(self, side, _=None, part=""):
        machine = self.machines[side]
        shutil.rmtree(machine.home / part)
        shutil.copytree(machine.root / "backup" / part, machine.home / part)
        if part:
            shutil.rmtree(machine.home / "cache", ignore_errors=True)  # it may know of later turns
        self.knows[side] = deepcopy(self.backups[side])

    def restore_repository(self, side, _=None):
        self.restore_home(side, part="archive.git")

    def check(self, side):
        archive, shown = self.use(side), self.knows[side].shown
        restored = {
            b"".join(snapshot.read())
            for session in archive.sessions()
            for snapshot in session.snapshots
        }
        for number, session in enumerate(self.sessions):
            most = self.knows[side].most(number)
            own = [found for found in restored if session.id.encode() in found]
            assert max(own, key=len, default=None) == shown(self.versions.get((number, most)))
        assert {shown(self.versions[version]) for version in self.knows[side].held} <= restored

    def check_bytes(self):
        places = [(self.machines[side].home, self.knows[side]) for side in (0, 1)]
        for folder, knowledge in [*places, (self._decrypted(), self.remote)]:
            assert not (knowledge.has_erased and faults.holders(folder, SECRET))
            for number in range(len(self.sessions)):
                most = knowledge.most(number)
                assert not faults.holders(folder, marker(number, most + 1))
                assert not most or faults.holders(folder, marker(number, most))

    def _caught_up(self, side):
        knows = self.knows[side]
        barred = self.excluded(side) | {number for number, _ in knows.forgotten}
        knows.held |= {(n, turns) for n, turns in self.live[side].items() if n not in barred}

    def _decrypted(self):
        """Every parcel that any commit of the branch leads to."""
        objects, key, folder = Objects(str(self.url)), Key.load(self.key), self.root / "decrypted"
        folder.mkdir()
        tip = (self.url / "refs" / "heads" / "ccarchive").read_text().strip()
        waiting = {commit.tree for commit in objects.commits(tip)}
        while waiting:
            for name, (_, oid) in objects.entries(waiting.pop()).items():
                if name.endswith(".age"):
                    (folder / oid).write_bytes(key.decrypt(objects.blob(oid)))
                elif name != "README":
                    waiting.add(oid)
        return folder


def marker(number, turn):
    return f"<session {number} turn {turn}>"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_what_was_acknowledged_restores_and_what_was_barred_is_nowhere(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("PATH", "")  # without git, no process is started
    world, chance = World(tmp_path.resolve(), monkeypatch), random.Random(seed)
    weights = {
        world.append: 10,
        world.sync: 8,
        world.forget: 3,
        world.erase: 1,
        world.pack: 2,
        world.copy_transcript: 2,
        world.clean_up: 4,
        world.exclude: 1,
        world.include: 1,
        world.back_up: 2,
        world.restore_home: 2,
        world.restore_repository: 1,
    }
    for step in chance.choices(list(weights), list(weights.values()), k=STEPS):
        side, number = chance.randrange(2), chance.randrange(4)
        print(step.__name__, side, number)
        step(side, number)
        world.check(side)
    for side in (0, 1, 0):
        world.sync(side)
        world.check(side)
    assert world.excluded(0) == world.excluded(1)
    world.check_bytes()


def test_an_exclusion_that_nobody_removes_ends_up_on_both(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    world = World(tmp_path.resolve(), monkeypatch)
    world.exclude(0)
    world.sync(0)
    world.restore_home(0)
    world.sync(1)
    world.restore_repository(1)
    for side in (0, 1):
        world.sync(side)
        assert world.excluded(side) == {2, 3}
