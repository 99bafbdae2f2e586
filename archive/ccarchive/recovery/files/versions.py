"""The versions of one file."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ccarchive.base.errors import DamagedError
from ccarchive.recovery.files import patches
from ccarchive.recovery.files.events import Change
from ccarchive.recovery.files.forms import Content, with_lf
from ccarchive.recovery.files.index import Index
from ccarchive.recovery.files.loading import Loader
from ccarchive.recovery.files.patches import Hunk
from ccarchive.recovery.files.replay import Replay, Source, State
from ccarchive.recovery.files.steps import Step, request_for
from ccarchive.store.manifest import agent_of

_MASK = "*" * 4


@dataclass(frozen=True)
class Version:
    path: str
    number: int
    session: str
    agent: str | None
    line: int
    time: str
    tool: str  # the one that made it; or Read, attachment, backup or before, where it was found so
    source: Source
    is_change: bool  # a call made it
    request: str
    altered: bool  # `erase` may have masked a text in it
    state: State = field(repr=False, compare=False)

    @property
    def content(self) -> bytes | None:
        if self.state.content is None:
            return None
        return self.state.content.to_bytes()

    @property
    def sha256(self) -> str | None:
        content = self.content
        if content is None:
            return None
        return hashlib.sha256(content).hexdigest()

    @cached_property
    def patch(self) -> tuple[Hunk, ...]:
        """From the file as it was just before; where that is not known, as it was recorded."""
        state = self.state
        if state.content is None or (state.base is None and state.hunks):
            return state.hunks
        return patches.between(state.base or "", with_lf(state.content.text))

    @property
    def added(self) -> int:
        return patches.count(self.state.hunks or self.patch, "+")

    @property
    def removed(self) -> int:
        return patches.count(self.state.hunks or self.patch, "-")

    def is_in(self, session: str) -> bool:
        """A fork has the versions of the session that it came from, too."""
        return session in self.state.step.held_by


def versions_of(path: str, steps: Sequence[Step], index: Index, loader: Loader) -> list[Version]:
    versions = []
    for number, state in enumerate(states_of(steps, index, loader), 1):
        step = state.step
        is_change = step.mark.changes and state.tool == step.mark.tool
        request = ""
        if is_change:
            request = request_for(index, step)
        has_mask = state.content is not None and _MASK in state.content.text
        versions.append(
            Version(
                path=path,
                number=number,
                session=step.session.id,
                agent=agent_of(step.file),
                line=state.place.line,
                time=state.place.time,
                tool=state.tool,
                source=state.source,
                is_change=is_change,
                request=request,
                altered=has_mask and loader.is_altered(step),
                state=state,
            )
        )
    return versions


def states_of(steps: Sequence[Step], index: Index, loader: Loader) -> list[State]:
    """Each worktree, and each machine, has a copy of the file with a history of its own."""
    copies: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        copies.setdefault((step.session.origin, step.path), []).append(step)
    states = []
    for own in copies.values():
        states += _replayed(own, index, loader)
    return sorted(states, key=lambda state: state.step.order)


def _replayed(steps: list[Step], index: Index, loader: Loader) -> list[State]:
    loaded = []
    for step in steps:
        try:
            found = loader.load(step)
        except DamagedError:
            index.damaged.add(step.session.id)
            found = None
            if step.mark.changes:
                found = Change(step.path)  # of which nothing is known
        if found is not None:
            loaded.append((step, found))
    replay = Replay(next((found for _, found in loaded if isinstance(found, Content)), None))
    for step, found in loaded:
        replay.add(step, found)
    return replay.states
