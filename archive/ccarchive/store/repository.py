"""The bare repository: creating it, locking it, and moving its branches."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from dulwich.objects import Commit
from dulwich.refs import DiskRefsContainer, Ref

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name
from ccarchive.store import branches, spare
from ccarchive.store.branches import FORMAT, FORMAT_FILE, ORIGIN_FILE, Branch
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
    def __init__(self, home: Home) -> None:
        branches.check_format(home.repository)
        self.home, self.root = home, home.repository
        self.objects = Objects(self.root)
        self.refs = DiskRefsContainer(self.root)

    @property
    def origin(self) -> str:
        """This archive's id, which no other machine writes under. Empty before the first write."""
        written = branches.read_marker(self.root, ORIGIN_FILE)
        return written if re.fullmatch("[0-9a-f]{12}", written) else ""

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
            used = system.listing(os.path.join(self.root, "refs", "heads"))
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
        with (
            self.home.lock("archive", shared=True, patience=patience),
            self.home.lock(f"key-{file_name(key)[:200]}", patience=patience),
        ):
            self.create()
            self.objects.structure.clear()
            yield

    def exclusive(self) -> system.Lock:
        """Keep every writer out: one could otherwise reuse an object as it is being deleted."""
        return self.home.lock("archive")

    def own(self, kind: str, key: str) -> Branch:
        return Branch(kind, self.origin, key)

    def all_branches(self) -> list[Branch]:
        return [branch for kind in branches.KINDS for branch in branches.of_kind(self.root, kind)]

    def tip(self, branch: Branch) -> str | None:
        return self.read_ref(branch.ref)

    def read_ref(self, ref: str) -> str | None:
        try:
            with open(os.path.join(self.root, ref), "rb") as file:
                value = file.read(100).strip()
        except (FileNotFoundError, NotADirectoryError):
            try:
                packed = self.refs.get_packed_refs().get(_ref(ref))
            except Exception as error:  # dulwich raises several classes for a bad file
                raise DamagedError("packed-refs is unreadable") from error
            return packed.decode() if packed else None
        if not re.fullmatch(rb"[0-9a-f]{40}", value):
            raise DamagedError(f"{ref} names no commit")
        return value.decode()

    def history(self, tip: str | None) -> Iterator[Commit]:
        return self.objects.history(tip)

    def move(self, branch: Branch, tip: str) -> None:
        """Durable on return. The caller holds the branch's lock."""
        self.write_ref(branch.ref, tip)
        spare.append(self.root, branch, self.objects.structure, tip)
        self.objects.structure.clear()

    def write_ref(self, ref: str, value: str) -> None:
        self.objects.sync()
        path = os.path.join(self.root, ref)
        folders = [os.path.dirname(path)]
        if not os.path.isdir(folders[0]):
            os.makedirs(folders[0], 0o700, exist_ok=True)
            while len(folders[-1]) > len(self.root):
                folders.append(os.path.dirname(folders[-1]))
        os.makedirs(self.objects.staging, 0o700, exist_ok=True)
        # Not through dulwich: its .lock files outlive a killed writer, and ours is an OS lock.
        system.write_file(path, [value.encode() + b"\n"], staging=self.objects.staging)
        for folder in folders:
            system.sync_folder(folder, barrier=folder == folders[-1])

    def delete(self, branch: Branch) -> None:
        spare.delete(self.root, branch)
        self.delete_ref(branch.ref)

    def delete_ref(self, ref: str) -> None:
        path = os.path.join(self.root, ref)
        if _ref(ref) in self.refs.get_packed_refs():
            system.remove(os.path.join(self.root, "packed-refs.lock"))
            self.refs.add_packed_refs({_ref(ref): None})
        if system.remove(path):
            system.sync_folder(os.path.dirname(path))

    def restore_structure(self, branch: Branch) -> bool:
        """Put back commits, trees, manifests and the ref from the branch's spare copy."""
        items, spare_tip = spare.read(self.root, branch)
        for item in items:
            self.objects.put(item)
        self.objects.structure.clear()
        try:
            tip = self.tip(branch)
        except DamagedError:
            tip = None
        if spare_tip and not (tip and self.objects.is_sound(tip)):
            self.write_ref(branch.ref, spare_tip)
        self.objects.sync()
        return bool(spare_tip)

    def _write(self, name: str, content: str) -> bool:
        path, data = os.path.join(self.root, name), os.fsencode(content)
        with suppress(FileNotFoundError), open(path, "rb") as file:
            if file.read() == data:
                return False
        system.write_file(path, [data])
        return True


def _ref(name: str) -> Ref:
    return cast(Ref, name.encode())
