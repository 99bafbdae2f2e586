"""Writing files in folders that `git gc` may remove at any moment, as it does with empty ones."""

from __future__ import annotations

import os
from contextlib import suppress

from ccarchive.base import system

ATTEMPTS = 20


def put_file(path: str, content: bytes, staging: str) -> None:
    for _ in range(ATTEMPTS):
        with suppress(FileNotFoundError, FileExistsError):
            os.makedirs(staging, 0o700, exist_ok=True)
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            system.write_file(path, [content], staging=staging)
            return
    system.write_file(path, [content], staging=staging)


def sync_folder(folder: str) -> None:
    with suppress(FileNotFoundError):  # git has packed all that it held
        system.sync_folder(folder)
