"""Short names for texts that a state file must recognise, but not hold."""

from __future__ import annotations

import os


def of_text(text: str, length: int) -> str:
    import hashlib  # late: loading OpenSSL takes 4 ms, and an idle start or command hashes nothing

    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]
