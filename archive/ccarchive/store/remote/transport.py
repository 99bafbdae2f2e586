"""Fetching and pushing one branch of a git remote, with the user's usual credentials."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from dulwich import client as clients
from dulwich.config import StackedConfig
from dulwich.object_format import SHA1
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ZERO_SHA, Commit, ShaFile
from dulwich.pack import PackData, UnpackedObject, full_unpacked_object
from dulwich.refs import Ref
from dulwich.repo import Repo

from ccarchive.base.errors import ArchiveError, SyncError
from ccarchive.store.objects import Objects, object_id
from ccarchive.store.remote import bundles

Result = TypeVar("Result")
BRANCH = cast(Ref, b"refs/heads/ccarchive")


class RefusedError(SyncError):
    """The remote did not take a push."""


def is_path(url: str) -> bool:
    return not re.match(r"[\w+.-]+://|[^/\\:]{2,}:", url)


def shown(url: str) -> str:
    """Without a password or token. An ssh user is no secret."""
    return re.sub(r"(https?://)[^/\s]*@|(://)[^/\s:]*:[^/\s]*@", r"\1\2", url)


class Transport:
    def __init__(self, url: str, objects: Objects) -> None:
        self.url, self.objects = url, objects
        self._credentials: dict[str, str] = {}

    def create_if_empty_folder(self) -> None:
        if is_path(self.url) and os.path.isdir(self.url) and not os.listdir(self.url):
            Repo.init_bare(self.url, default_branch=b"ccarchive").close()

    def fetch(self, have: str | None) -> str | None:
        """Store what the remote's branch has beyond `have`. Returns its tip."""

        def wants(refs: Any, depth: int | None = None) -> list[Any]:
            tip = refs.get(BRANCH)
            return [tip] if tip and tip != ZERO_SHA and tip.decode() != have else []

        def run(client: clients.GitClient, path: str) -> str | None:
            walker = ObjectStoreGraphWalker(
                [object_id(have)] if have else [],
                lambda oid: self.objects.get(oid.decode(), Commit).parents,
            )
            os.makedirs(self.objects.staging, 0o700, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.objects.staging) as pack:
                tip = client.fetch_pack(path, wants, walker, pack.write).refs.get(BRANCH)
                if size := pack.tell():
                    pack.seek(0)
                    for item in bundles.unpack(PackData.from_file(pack, SHA1, size)):
                        self.objects.put(item)
            return tip.decode() if tip and tip != ZERO_SHA else None

        return self._connected("pull", run)

    def push(self, expected: str | None, tip: str, oids: Sequence[str]) -> None:
        """Move the remote's branch, unless someone else has moved it from `expected`."""

        def update(refs: dict[Any, Any]) -> dict[Any, Any]:
            # dulwich would overwrite whatever is there.
            if refs.get(BRANCH, ZERO_SHA) != (expected.encode() if expected else ZERO_SHA):
                raise RefusedError(
                    "Another machine keeps pushing first. Run `ccarchive sync` again."
                )
            return {BRANCH: object_id(tip)}

        def pack(*arguments: Any, **options: Any) -> tuple[int, Iterator[UnpackedObject]]:
            return len(oids), (full_unpacked_object(self.objects.get(oid, ShaFile)) for oid in oids)

        def run(client: clients.GitClient, path: str) -> None:
            remarks: list[bytes] = []
            result = client.send_pack(os.fsencode(path), update, pack, progress=remarks.append)
            if reason := (result.ref_status or {}).get(BRANCH):
                said = " ".join(b"".join(remarks).decode(errors="replace").split())[-300:]
                raise RefusedError(
                    f"{shown(self.url)} refused the push: {reason}{f' ({said})' if said else ''}. "
                    "Nothing is lost. Allow pushes to its branch `ccarchive`, "
                    "forced ones too after a `forget`, and run `ccarchive sync` again."
                )

        self._connected("push", run)

    def _connected(self, operation: str, run: Callable[[clients.GitClient, str], Result]) -> Result:
        try:
            try:
                return run(*self._client(operation))
            except clients.HTTPUnauthorized:
                if self._credentials or not self._ask_git_for_credentials():
                    raise
                result = run(*self._client(operation))
                self._git_credential("approve", self._credentials)
                return result
        except (ArchiveError, MemoryError):
            raise
        except Exception as error:  # each transport has classes of its own
            cause = shown(" ".join(str(error).split()).rstrip(".")) or type(error).__name__
            raise SyncError(
                f"Cannot {'push to' if operation == 'push' else 'fetch from'} "
                f"{shown(self.url)}: {cause}. "
                "Check that it is a git repository that `git ls-remote` reaches (`git init --bare "
                "PATH` makes one), and run the command again."
            ) from error

    def _client(self, operation: str) -> tuple[clients.GitClient, str]:
        client, path = clients.get_transport_and_path(
            self.url,
            config=StackedConfig.default(),
            operation=operation,
            thin_packs=False,  # the mirror keeps no blobs to be their bases
            quiet=True,
            ssh_command=os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH"),
            username=self._credentials.get("username"),
            password=self._credentials.get("password"),
        )
        if isinstance(client, clients.LocalGitClient) and shutil.which("git"):
            # Unlike dulwich, git runs the remote's hooks and obeys its configuration.
            client = clients.SubprocessGitClient(thin_packs=False, quiet=True)
        return client, path

    def _ask_git_for_credentials(self) -> bool:
        self._credentials = self._git_credential("fill", {"url": self.url})
        return "password" in self._credentials

    def _git_credential(self, action: str, fields: dict[str, str]) -> dict[str, str]:
        if not shutil.which("git"):
            return {}
        given = "".join(f"{name}={value}\n" for name, value in fields.items())
        command = ["git", "credential", action]
        answer = subprocess.run(
            command, input=given, stdout=subprocess.PIPE, encoding="utf-8", check=False
        )
        return dict(line.split("=", 1) for line in answer.stdout.split("\n") if "=" in line)
