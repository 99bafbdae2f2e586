"""Whatever happens to the file, and wherever a capture dies, every snapshot restores exactly."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.base.config import Config
from ccarchive.base.home import Home
from ccarchive.sessions.capturing.capture import Request, capture
from ccarchive.store import frames, snapshots
from ccarchive.store.branches import SESSIONS
from ccarchive.store.repository import Repository
from ccarchive.upkeep.verify import verify
from tests.support.sessions import Session

fraction = st.floats(0, 1)
edits = st.one_of(
    st.tuples(st.just("turn"), st.text(max_size=30)),
    st.tuples(st.just("append"), st.binary(max_size=60), st.integers(1, 60)),
    st.tuples(st.just("compact")),
    st.tuples(st.just("truncate"), fraction),
    st.tuples(st.just("prune"), fraction),
    st.tuples(st.just("rewrite"), fraction, st.binary(min_size=1, max_size=9)),
)


class Killed(BaseException):
    pass


def apply(session, name, *given):
    data = session.bytes
    at = int(given[0] * len(data)) if given and isinstance(given[0], float) else 0
    if name == "turn":
        session.turn(*given)
    elif name == "append":
        session.raw(given[0] * given[1])
    elif name == "compact":
        session.compact()
    elif name == "rewrite":
        session.path.write_bytes(data[:at] + given[1] + data[at + len(given[1]) :])
    else:
        session.path.write_bytes(data[:at] if name == "truncate" else data[at:])


def dying_after(renames):
    replace = os.replace

    def counted(*paths):
        nonlocal renames
        if renames is not None and (renames := renames - 1) < 0:
            raise Killed
        replace(*paths)

    return mock.patch("os.replace", counted)


@settings(max_examples=60)
@given(st.lists(st.tuples(edits, st.none() | st.integers(0, 14)), min_size=2, max_size=14))
def test_every_snapshot_restores_exactly(steps):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(frames, "MAX_BYTES", 900):
        home, session = Home(f"{folder}/home"), Session(Path(folder, "s.jsonl"), Path(folder))
        session.turn("start")
        acknowledged, versions = {}, []
        for edit, renames in [*steps, (("turn", "end"), None)]:
            apply(session, *edit)
            versions.append(session.bytes)
            with suppress(Killed), dying_after(renames):
                outcome = capture(
                    Repository(home), Config({}), Request(str(session.path), "manual")
                )
                if session.bytes.strip():
                    acknowledged[outcome.tip] = session.bytes
        repository = Repository(home)
        history = list(snapshots.history(repository, repository.own(SESSIONS, "s")))
        restored = {snapshot.id: b"".join(snapshot.read(snapshot.main)) for snapshot in history}
        assert acknowledged.items() <= restored.items()
        assert all(any(v.startswith(data) for v in versions) for data in restored.values())
        halves = [
            (s.manifest["event"], s.manifest["compaction"])
            for s in history
            if s.manifest["compaction"]
        ]
        assert len(halves) == len(set(halves))
        assert not verify(home).damaged
