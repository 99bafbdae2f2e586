"""How the files on disk compare with their last versions."""

from __future__ import annotations

import hashlib
import os
from typing import Literal

from ccarchive.base import cache, system
from ccarchive.recovery.files.forms import Content, as_read
from ccarchive.recovery.files.index import Index
from ccarchive.recovery.files.loading import Loader
from ccarchive.recovery.files.steps import Step
from ccarchive.recovery.files.versions import states_of
from ccarchive.sessions.session import Session

Status = Literal["same", "differs", "gone", "unknown"]
_DIGESTS = "file-digests-1"


class Comparison:
    """Line ends do not count. The digest of each last version is kept, to spare the archive."""

    def __init__(self, index: Index, loader: Loader) -> None:
        self._index, self._loader = index, loader
        self._kept = {(row.session, row.key): row.value for row in cache.read(index.home, _DIGESTS)}
        self._new: list[cache.Row] = []
        self._sources: list[Session] = []

    def status(self, path: str, steps: list[Step]) -> Status:
        """A file that was last changed in a worktree which still exists is looked for there."""
        last = steps[-1]
        if not last.session.foreign and os.path.isfile(last.path):
            path = last.path
        if not os.path.isfile(path):
            return "gone"
        digest = self._last_digest([step for step in steps if step.path == last.path])
        if not digest:
            return "unknown"
        try:
            with system.open_regular(path) as file:
                on_disk = Content.from_bytes(file.read())
        except OSError:
            return "unknown"
        if _digest(as_read(on_disk.text)) == digest:
            return "same"
        return "differs"

    def save(self) -> None:
        if not self._index.damaged:
            self._index.keep(_DIGESTS, self._new, self._sources)

    def _last_digest(self, steps: list[Step]) -> str:
        """Empty if the last version is unknown."""
        last = steps[-1]
        first = max((i for i, step in enumerate(steps) if step.mark.stands_alone), default=0)
        stamp = _digest(repr([(step.session.id, step.mark.identity) for step in steps[first:]]))
        kept = self._kept.get((last.session.id, last.path), b"").decode()
        if kept.startswith(stamp):
            return kept.removeprefix(stamp)
        digest = ""
        states = states_of(steps[first:], self._index, self._loader)
        if states and states[-1].content:
            digest = _digest(as_read(states[-1].content.text))
        self._new.append(cache.Row(last.session.id, last.path, f"{stamp}{digest}".encode()))
        self._sources.append(last.session)
        return digest


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
