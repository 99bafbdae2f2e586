import json
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pyrage
import pytest

from ccarchive.base.errors import SyncError
from ccarchive.base.home import Home
from ccarchive.store.remote import bundles
from ccarchive.sync import send
from ccarchive.sync.exchange import sync
from ccarchive.sync.keys import Key
from tests.support import faults
from tests.support.machine import BIN
from tests.support.platforms import assert_mode, posix_only
from tests.support.syncing import decrypted, edit_remote, sessions, work


def test_three_machines_end_with_the_same_sessions(network):
    machines = [network.join(name) for name in "abc"]
    made = [work(machine, f"on machine {index}") for index, machine in enumerate(machines)]
    before = made[0].compact()
    machines[0].run("pin", "keep this", "--session", made[0].id)
    for machine in machines + machines[:2]:
        machine.run("sync")
    for machine in machines:
        assert [machine.restored(f"{s.id}@now") for s in made] == [s.bytes for s in made]
        assert machine.restored(f"{made[0].id}@1:pre") == before
        assert "keep this" in machine.out("pin", "list", "--session", made[0].id)
        assert machine.out("sync") == "Up to date.\n"
        assert machine.run("verify").stderr == ""
        machine.git("fsck", "--strict")
    network.git("fsck", "--strict")


def test_the_remote_learns_nothing(by_path):
    first = by_path.machine("a")
    session = work(first, "the launch code is swordfish")
    told = first.run("sync", by_path.url).stderr
    assert "Keep a copy" in told
    assert_mode(first.home / "sync.key", 0o600)
    by_path.key = first.home / "sync.key"
    for secret in ("swordfish", session.id, json.dumps(str(first.project))[1:-1]):
        assert faults.holders(decrypted(by_path), secret)
        assert not faults.holders(by_path.bare, secret)


def test_a_session_continued_on_two_machines_keeps_both_lines(network):
    first, second = network.join("a"), network.join("b")
    here = work(first, "the shared start")
    there = second.session(here.id)
    there.raw(here.bytes)
    there.last = here.last
    for session, text in ((here, "left"), (there, "right")):
        session.turn(text)
        session.compact()
    second.run("snapshot", there.path)
    for machine in (first, second, first):
        machine.run("sync")
    for machine in (first, second):
        ends = [row["id"] for row in machine.json("log", here.id) if row["event"] == "post-compact"]
        assert set(map(machine.restored, ends)) == {here.bytes, there.bytes}
        assert "on this machine" in machine.out("log", here.id).replace("\n", " ")
        assert "ambiguous" in machine.error("restore", f"{here.id}@1:pre")


def test_simultaneous_syncs(network):
    machines = [network.join(name) for name in "abc"]
    made = {work(machine, "at once").id for machine in machines}
    network.hook("pre-receive", "sleep 0.3")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda machine: machine.run("sync"), machines + machines[:1]))
    assert sessions(network.join("d")) == made


def test_a_refused_push_is_reported_and_can_be_repeated(network):
    first = network.join("a")
    session = work(first, "refused at first")
    hook = network.hook("pre-receive", "echo over quota; exit 1")
    error = first.error("sync")
    assert "refused the push" in error and "over quota" in error
    hook.unlink()
    first.run("sync")
    assert sessions(network.join("b")) == {session.id}


@pytest.mark.parametrize("when", ["pre-receive", "post-receive"])
@posix_only
def test_a_kill_while_the_server_has_the_push(network, when):
    first = network.join("a")
    session = work(first, "interrupted")
    pid = network.root / "pid"
    hook = network.hook(when, f"kill -9 $(cat {pid}); exit 1")
    line = f"echo $$ > {pid}; exec {BIN}/ccarchive sync"
    assert subprocess.run(["sh", "-c", line], env=first.env).returncode == -9
    hook.unlink()
    first.run("sync")
    assert network.join("b").restored(session.id) == session.bytes
    assert len({row["origin"] for row in first.json("log", session.id)}) == 1


def test_kills_at_local_steps_need_no_repair(by_path):
    first, second = by_path.join("a"), by_path.join("b")
    made = [work(first, "from a"), work(second, "from b")]
    first.run("sync")
    steps = 0
    while faults.killed_at(second, steps, "sync"):
        steps += 3
    assert steps > 9
    first.run("sync")
    for machine in (first, second):
        assert [machine.restored(s.id) for s in made] == [s.bytes for s in made]
        machine.run("verify")


def test_a_wrong_or_missing_key_changes_nothing(by_path):
    first, second = by_path.join("a"), by_path.machine("b")
    work(second, "must not be sent")
    wrong, junk = by_path.root / "wrong.key", by_path.root / "junk.key"
    wrong.write_text(str(pyrage.x25519.Identity.generate()))
    junk.write_text("AGE-SECRET-KEY-1TRUNCATED")
    before = by_path.git("for-each-ref"), by_path.key.read_bytes()
    assert "no key" in second.error("sync", by_path.url)
    assert "wrong key" in second.error("sync", by_path.url, "--key", wrong)
    assert "valid age key" in second.error("sync", by_path.url, "--key", junk)
    assert "wrong key" in first.error("sync", "--key", wrong)
    assert "No remote" in second.error("sync")
    assert not list(second.home.glob("sync*"))
    assert (by_path.git("for-each-ref"), by_path.key.read_bytes()) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_as_windows_saves_it(by_path, encoding):
    session = work(first := by_path.join("a"), "hello")
    first.run("sync")
    saved = by_path.root / "saved.key"
    saved.write_bytes(f"# my key\r\n{by_path.key.read_text().strip()}\r\n".encode(encoding))
    by_path.key = saved
    assert sessions(by_path.join("b")) == {session.id}


@pytest.mark.parametrize(
    "change",
    [
        lambda parcels: faults.flip(parcels[-1]),
        lambda parcels: parcels[-1].write_bytes(parcels[-1].read_bytes()[:-30]),
        lambda parcels: parcels[0].unlink(),
    ],
    ids=["flipped", "truncated", "removed"],
)
def test_altered_data_is_refused(by_path, change):
    first, second = by_path.join("a"), by_path.join("b")
    session = work(first, "one")
    first.run("sync")
    session.turn("two")
    first.run("sync")
    edit_remote(by_path, change)
    assert "altered" in second.error("sync")
    assert sessions(second) == set()
    assert not list((second.git_dir / "objects").glob("*/*"))


@pytest.mark.parametrize(
    "name", ["tool-results/../../../escaped", "/etc/escaped", "plans/a\\..\\b.md"]
)
def test_no_name_from_the_remote_leads_outside(by_path, name, monkeypatch):
    from ccarchive.base.config import Config
    from ccarchive.claude import folders
    from ccarchive.sessions.capturing.capture import Request, capture
    from ccarchive.store.repository import Repository

    first, second = by_path.join("a"), by_path.join("b")
    session = first.session()
    session.turn("hello")
    monkeypatch.setattr(folders, "side_files", lambda *_: {name: str(session.path)})
    capture(Repository(Home(str(first.home))), Config({}), Request(str(session.path), "manual"))
    assert "outside the session" in first.error("restore", session.id, "-o", "out/a.jsonl")
    first.run("sync")
    assert "outside the session" in second.error("sync")
    assert not list(by_path.root.rglob("escaped"))


def test_a_parcel_cannot_name_a_ref_outside_the_archive(by_path):
    second = by_path.join("a")
    work(second, "hello")
    second.run("sync")
    parcel = Key.load(str(by_path.key)).encrypt(bundles.write({"refs/heads/../../x": "0" * 40}, []))
    edit_remote(by_path, lambda parcels: parcels[0].with_name("00000009.age").write_bytes(parcel))
    assert "names the branch" in second.error("sync")


def test_only_what_is_new_crosses_the_wire(by_http):
    first, second = by_http.join("a"), by_http.join("b")
    noise = random.Random(1)
    session = work(first, noise.randbytes(400_000).hex())
    for machine in (first, second):
        machine.run("sync")
    session.turn(noise.randbytes(50_000).hex())
    by_http.server.received = by_http.server.sent = 0
    for machine in (first, second):
        machine.run("sync")
    assert 50_000 < by_http.server.received < 65_000
    assert 50_000 < by_http.server.sent < 65_000


def test_a_session_that_goes_on_elsewhere_is_not_sent_again(by_http):
    first, second = by_http.join("a"), by_http.join("b")
    here = work(first, random.Random(1).randbytes(100_000).hex())
    for machine in (first, second):
        machine.run("sync")
    there = second.session(here.id)
    there.raw(here.bytes)
    by_http.server.received = 0
    for text in ("one line", "another"):
        there.user(text)
        second.run("snapshot", there.path)
        second.run("sync")
    assert by_http.server.received < 10_000


def test_a_push_that_stops_halfway_goes_on_from_there(by_http, monkeypatch):
    first = by_http.join("a")
    session, noise = first.session(), random.Random(1)
    for _ in range(6):
        session.turn(noise.randbytes(50_000).hex())
        first.run("snapshot", session.path)
    for name, value in first.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(send, "PARCEL_BYTES", 60_000)
    monkeypatch.setattr(send, "PUSH_BYTES", 100_000)
    hook = by_http.hook("pre-receive", "echo >> pushes; test $(wc -l < pushes) -lt 3")
    with pytest.raises(SyncError, match="refused the push"):
        sync(Home(str(first.home)), catch_up=lambda: None)
    assert sessions(by_http.join("b")) == set()
    hook.unlink()
    assert 50_000 < sync(Home(str(first.home)), catch_up=lambda: None).size < 150_000
    assert by_http.join("c").restored(session.id) == session.bytes


def test_large_sessions_are_split_into_parcels(by_path):
    first = by_path.join("a")
    session = first.session()
    session.turn("large")
    session.raw(random.Random(2).randbytes(18_000_000))
    first.run("snapshot", session.path)
    first.run("sync")
    sizes = by_path.git("ls-tree", "-r", "--format=%(objectsize)", "ccarchive:parcels").split()
    assert len(sizes) >= 3 and max(map(int, sizes)) < 8_500_000
    assert by_path.join("b").restored(session.id) == session.bytes


@pytest.mark.skipif(not (shutil.which("age") and shutil.which("zstd")), reason="needs age and zstd")
def test_recovery_with_stock_programs(by_path):
    first = by_path.join("a")
    gone, session = work(first, "forgotten"), work(first, "one")
    first.run("sync")
    session.turn("two")
    first.run("sync")
    first.run("forget", gone.id, "--yes")
    first.run("sync")
    script = faults.documented("sync.md", "## Recovery with stock programs")
    variables = {"URL": by_path.url, "KEY": str(by_path.key)}
    subprocess.run(["sh", "-ec", script], cwd=by_path.root, env=first.env | variables, check=True)
    recipe = faults.documented("format.md", "## Recovery with stock programs")
    variables = {"SNAPSHOT": first.json("log", session.id)[-1]["id"]}
    recovered = by_path.root / "recovered.git"
    subprocess.run(["sh", "-ec", recipe], cwd=recovered, env=first.env | variables, check=True)
    assert (recovered / "session.jsonl").read_bytes() == session.bytes
