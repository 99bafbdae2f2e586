import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from ccarchive.base import system
from ccarchive.store import branches, locks, refs
from ccarchive.store.branches import SESSIONS
from ccarchive.upkeep import pack
from tests.support import archives
from tests.support.platforms import needs_git


def test_listings_are_the_same_loose_and_packed(machine):
    for name in ("a", "ab", "b.c", "xa"):
        session = machine.session(name)
        session.turn("hello")
        archives.save(machine, session)
    root = str(machine.git_dir)

    def listings():
        return (
            branches.stamps(root, SESSIONS),
            [branch.key for branch in branches.of_kind(root, SESSIONS, "a")],
            [
                [b.key for b in branches.with_key(root, SESSIONS, key)]
                for key in ["a", "b.c", "c"] * 9
            ],
        )

    loose = listings()
    assert loose[1:] == (["a", "ab"], [["a"], ["b.c"], []] * 9)
    pack.run(archives.home_of(machine))
    assert refs.loose(root) == []
    assert listings() == loose
    shown = machine.git("for-each-ref", "--format=%(refname:short) %(objectname)")
    assert dict(map(str.split, shown.splitlines())) == loose[0]


def test_moving_many_leaves_out_what_has_moved_on_or_is_held(machine):
    sessions = archives.saved_sessions(machine, 3, turns=2)
    repository = archives.repository_of(machine)
    free, moved_on, held = (repository.own(SESSIONS, session.id) for session in sessions)
    moves = {}
    for branch in (free, moved_on, held):
        moves[branch] = tuple(commit.id for commit in repository.commits(repository.tip(branch)))
    sessions[1].turn("more")
    archives.save(machine, sessions[1])
    with repository.writing(held.key):
        assert repository.move_all(moves) == [moved_on, held]
    assert [len(archives.contents(machine.home)[s.id]) for s in sessions] == [1, 3, 2]


@needs_git
def test_snapshots_beside_git_gc_in_a_loop(machine):
    sessions = archives.saved_sessions(machine, 3)
    expected = {session.id: [session.bytes] for session in sessions}
    done, rounds = threading.Event(), []

    def collect_garbage():
        while not done.is_set():
            line = ["git", "-C", machine.git_dir, "gc", "-q"]
            rounds.append(subprocess.run(line, env=machine.env, capture_output=True))

    with ThreadPoolExecutor() as pool:
        pool.submit(collect_garbage)
        try:
            while len(rounds) < 12 or len(expected[sessions[0].id]) < 30:
                for session in sessions:
                    session.turn("more")
                    archives.save(machine, session)
                    expected[session.id].append(session.bytes)
        finally:
            done.set()
    assert archives.contents(machine.home) == expected
    machine.git("fsck", "--strict")


def test_a_lock_file_left_by_a_kill_stops_nothing(machine, monkeypatch):
    monkeypatch.setattr(refs, "_PATIENCE_WITH_GIT", 0.05)
    (session,) = archives.saved_sessions(machine, 1)
    (ref,) = machine.git_dir.glob("refs/heads/sessions/*/*")
    for content in (b"", b"1234"):
        ref.with_suffix(".lock").write_bytes(content)
        (machine.git_dir / "packed-refs.lock").write_bytes(content)
        session.turn("more")
        archives.save(machine, session)
        pack.run(archives.home_of(machine))
    assert len(archives.contents(machine.home)[session.id]) == 3
    assert not list(machine.git_dir.rglob("*.lock"))


def test_a_snapshot_empties_the_drives_cache_once(machine, monkeypatch):
    (session,) = archives.saved_sessions(machine, 1)
    barriers = []
    monkeypatch.setattr(system, "sync_folder", lambda path, barrier=False: barriers.append(barrier))
    session.turn("more")
    archives.save(machine, session)
    assert barriers.count(True) == 1


def test_a_sessions_lock_excludes_and_leaves_no_file(machine):
    home, inside, overlaps = archives.home_of(machine), [], []

    def work(number):
        with locks.holding(home, locks.name_of("one"), patience=30):
            inside.append(number)
            threading.Event().wait(0.001)
            overlaps.append(len(inside) > 1)
            inside.remove(number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(60)))
    assert overlaps == [False] * 60
    assert list((machine.home / "locks").iterdir()) == []


def test_a_ref_that_is_being_read_can_be_written(machine):
    """Windows refuses to replace a file while it is open."""
    (session,) = archives.saved_sessions(machine, 1, turns=2)
    repository = archives.repository_of(machine)
    branch = repository.own(SESSIONS, session.id)
    tips = [commit.id for commit in repository.commits(repository.tip(branch))]

    def write():
        for number in range(100):
            repository.move(branch, tips[number % 2])
            if number % 4 == 0:
                assert repository.move_all({branch: (tips[0], tips[1])}) == []

    seen = set()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            seen.add(refs.read(repository.root, branch.ref))
            threading.Event().wait(0.0005)
    writing.result()
    assert seen == set(tips)
