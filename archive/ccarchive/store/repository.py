"""The bare repository: creating it, locking it, and moving its branches."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from ccarchive.base import system
from ccarchive.base.home import Home
from ccarchive.store import branches, locks, refs
from ccarchive.store.branches import FORMAT, FORMAT_FILE, ORIGIN_FILE, Branch
from ccarchive.store.model import Commit
from ccarchive.store.objects import Objects

FOREVER = float("inf")
_CONFIG = """[core]
\trepositoryformatversion = 0
\tbare = true
[include]
\tpath = ccarchive.gitconfig
"""
_OWN_CONFIG = """[gc]
\tauto = 0
[diff "ccarchive"]
\ttextconv = "{driver}"
"""


class Repository:
    def __init__(self, home: Home, objects: Objects | None = None) -> None:
        branches.check_format(home.repository)
        self.home, self.root = home, home.repository
        self.objects = objects or Objects(self.root)

    @property
    def origin(self) -> str:
        """This archive's id, which no other machine writes under. Empty before the first write."""
        written = branches.read_marker(self.root, ORIGIN_FILE)
        if re.fullmatch("[0-9a-f]{12}", written):
            return written
        return ""

    def create(self) -> None:
        """Idempotent. The origin is written last, and marks the repository complete."""
        if self.origin:
            return
        with self.home.lock("create"):
            if self.origin:
                return
            os.makedirs(self.root, 0o700, exist_ok=True)
            self.write_scaffolding()
            # The home may lie inside a repository of dotfiles.
            if not os.path.exists(self.home.path(".gitignore")):
                system.write_file(self.home.path(".gitignore"), [b"*\n"])
            # If only the origin file was damaged, the branches are still this machine's.
            used = refs.under(self.root)
            self.adopt_origin((used and self.home.load("state/origin")) or os.urandom(6).hex())
            for folder in (self.home.root, os.path.dirname(self.home.root)):
                with suppress(PermissionError):
                    system.sync_folder(folder)

    def adopt_origin(self, origin: str) -> None:
        self.home.save("state/origin", origin, durable=True)
        self._write(ORIGIN_FILE, origin + "\n")
        system.sync_folder(self.root)

    def write_scaffolding(self) -> list[str]:
        """Write the files that stock git needs. Returns those that were not as they should be."""
        driver = f"{system.shell_word(sys.executable)} -P -m ccarchive.gitdiff"
        wanted = {
            "HEAD": "ref: refs/heads/main\n",
            "ccarchive.gitconfig": _OWN_CONFIG.format(
                driver=driver.replace("\\", "\\\\").replace('"', '\\"')
            ),
            "info/attributes": "manifest.json diff=ccarchive\n*.zst -diff\n",
            FORMAT_FILE: f"{FORMAT}\n",
        }
        for folder in ("objects", "refs/heads", "info"):
            os.makedirs(os.path.join(self.root, folder), 0o700, exist_ok=True)
        # The user may have added to the config, as `git remote add` does.
        if not branches.read_marker(self.root, "config").startswith(_CONFIG.strip()):
            wanted["config"] = _CONFIG
        return [name for name, content in wanted.items() if self._write(name, content)]

    @contextmanager
    def writing(self, key: str, patience: float = FOREVER) -> Iterator[None]:
        """Hold one session's branches. Writers of other sessions are not delayed."""
        with self.shared(patience), locks.holding(self.home, locks.name_of(key), patience):
            # A `move_all` that began before this lock was taken must end before any ref is read.
            with self.home.lock("refs", shared=True, patience=patience):
                self.create()
            yield

    def shared(self, patience: float = FOREVER) -> system.Lock:
        """No object is deleted while this is held."""
        return self.home.lock("archive", shared=True, patience=patience)

    def exclusive(self, patience: float = FOREVER) -> system.Lock:
        """Keep every writer out: one could otherwise reuse an object as it is being deleted."""
        return self.home.lock("archive", patience=patience)

    def await_writers(self) -> None:
        """Afterwards every writer has seen the orders that were recorded before."""
        with self.exclusive():
            pass

    def own(self, kind: str, key: str) -> Branch:
        return Branch(kind, self.origin, key)

    def all_branches(self) -> list[Branch]:
        return [branch for kind in branches.KINDS for branch in branches.of_kind(self.root, kind)]

    def tip(self, branch: Branch) -> str | None:
        return self.read_ref(branch.ref)

    def read_ref(self, ref: str) -> str | None:
        return refs.read(self.root, ref)

    def commits(self, tip: str | None) -> Iterator[Commit]:
        """Newest first."""
        return self.objects.commits(tip)

    def move(self, branch: Branch, tip: str) -> None:
        """Durable on return. The caller holds the branch's lock."""
        self.write_ref(branch.ref, tip)

    def write_ref(self, ref: str, value: str) -> None:
        self.objects.sync()
        refs.write(self.root, ref, value)

    def move_all(self, moves: Mapping[Branch, tuple[str | None, str | None]]) -> list[Branch]:
        """Move branches from their first commit to their second, with one write and no waiting.

        Returns those that stay, as they have moved on or another writer holds them.
        """
        self.objects.sync()
        with self.home.lock("refs"):
            busy, tips = locks.held(self.home), refs.under(self.root)
            changes, refused = {}, []
            for branch, (expected, new) in moves.items():
                if tips.get(branch.ref) == expected and locks.name_of(branch.key) not in busy:
                    changes[branch.ref] = new
                else:
                    refused.append(branch)
            if changes:
                refs.write_packed(self.root, changes)
        return refused

    def delete(self, branch: Branch) -> None:
        self.delete_ref(branch.ref)

    def delete_ref(self, ref: str) -> None:
        with self.home.lock("refs"):
            refs.write_packed(self.root, {ref: None})

    def _write(self, name: str, content: str) -> bool:
        path, data = os.path.join(self.root, name), os.fsencode(content)
        with suppress(FileNotFoundError):
            if system.read_file(path) == data:
                return False
        system.write_file(path, [data])
        return True
