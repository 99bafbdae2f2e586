"""The age key that every machine shares. It never reaches the remote, nor does its public half."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.errors import SyncError
from ccarchive.base.home import Home

try:
    import pyrage
except ImportError:  # it has no wheel for some systems, where all else must still work
    pyrage = None

FILE = "sync.key"
_MOST_BYTES = 1 << 16


def require_cipher() -> None:
    if pyrage is None:
        raise SyncError(
            "Sync needs the package pyrage, which is not installed. Install ccarchive with its "
            "`sync` extra, or run `pipx inject ccarchive pyrage` or, in ccarchive's environment, "
            "`pip install pyrage`. Every other command works without it."
        )


class Key:
    def __init__(self, secret: str | None = None) -> None:
        if secret:
            self._identity = pyrage.x25519.Identity.from_str(secret)
        else:
            self._identity = pyrage.x25519.Identity.generate()

    @classmethod
    def load(cls, path: str) -> Key:
        with system.open_regular(path) as file:
            content = file.read(_MOST_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
        secrets = set(re.findall(r"AGE-SECRET-KEY-1[0-9A-Z]+", content.upper()))
        if len(secrets) == 1:
            with suppress(pyrage.IdentityError):
                return cls(secrets.pop())
        raise SyncError(
            f"{path} does not hold exactly one valid age key (a line that starts with "
            f"AGE-SECRET-KEY-1). Copy {FILE} from your first machine again; nothing was changed."
        )

    @classmethod
    def of(cls, home: Home) -> Key | None:
        if os.path.exists(home.path(FILE)):
            return cls.load(home.path(FILE))
        return None

    def encrypt(self, data: bytes) -> bytes:
        return bytes(pyrage.encrypt(data, [self._identity.to_public()]))

    def decrypt(self, data: bytes) -> bytes:
        """Raises ValueError if the data is for another key, or was altered."""
        try:
            return bytes(pyrage.decrypt(data, [self._identity]))
        except (pyrage.DecryptError, OSError) as error:
            raise ValueError(f"it does not decrypt ({error})") from error

    def is_saved_in(self, home: Home) -> bool:
        try:
            with system.open_regular(home.path(FILE)) as file:
                return str(self._identity).encode() in file.read(_MOST_BYTES)
        except FileNotFoundError:
            return False

    def save(self, home: Home) -> None:
        """A different key that was there is set aside: it may be all that opens another remote."""
        path = home.path(FILE)
        if self.is_saved_in(home):
            os.chmod(path, 0o600)
            return
        if os.path.exists(path):
            system.replace(path, f"{path}.replaced-{time.time_ns()}")
        system.write_file(path, [f"{self._identity}\n".encode()])
        system.sync_folder(home.root, barrier=True)
