"""The age key that every machine shares. It never reaches the remote, nor does its public half."""

from __future__ import annotations

import os
import re
import time

import pyrage
from pyrage import x25519

from ccarchive.base import system
from ccarchive.base.errors import SyncError
from ccarchive.base.home import Home

FILE = "sync.key"


class Key:
    def __init__(self, secret: str | None = None) -> None:
        self._identity = x25519.Identity.from_str(secret) if secret else x25519.Identity.generate()

    @classmethod
    def load(cls, path: str) -> Key:
        with system.open_regular(path) as file:
            content = file.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")
        secrets = set(re.findall(r"AGE-SECRET-KEY-1[0-9A-Z]+", content.upper()))
        try:
            if len(secrets) == 1:
                return cls(secrets.pop())
        except pyrage.IdentityError:
            pass
        raise SyncError(
            f"{path} does not hold exactly one valid age key (a line that starts with "
            f"AGE-SECRET-KEY-1). Copy {FILE} from your first machine again; nothing was changed."
        )

    def encrypt(self, data: bytes) -> bytes:
        return bytes(pyrage.encrypt(data, [self._identity.to_public()]))

    def decrypt(self, data: bytes) -> bytes:
        """Raises ValueError if the data is for another key, or was altered."""
        try:
            return bytes(pyrage.decrypt(data, [self._identity]))
        except (pyrage.DecryptError, OSError) as error:
            raise ValueError(f"it does not decrypt ({error})") from error

    def save(self, home: Home) -> None:
        """A different key that was there is set aside: it may be all that opens another remote."""
        path, content = home.path(FILE), f"{self._identity}\n".encode()
        if os.path.exists(path):
            with system.open_regular(path) as file:
                if content.strip() in file.read(1 << 16):
                    os.chmod(path, 0o600)
                    return
            os.replace(path, f"{path}.replaced-{time.time_ns()}")
        system.write_file(path, [content])
        system.sync_folder(home.root, barrier=True)
