import hashlib

from ccarchive.base.text import width


def test_empty_archive_says_what_to_do(machine):
    assert "ccarchive install" in machine.out("log")
    assert machine.json("log") == []


def test_sessions_of_this_project_or_all(machine):
    here, elsewhere = machine.session(), machine.session(project=machine.root / "other")
    here.turn("請求書の取り込み機能を追加して、重複した行は確認のために保留してください。")
    here.compact()
    elsewhere.turn("Tune the \x1b[31mcache\x07")
    machine.run("snapshot", elsewhere.path)
    assert "`ccarchive log --all` lists 1 session" in machine.out("log")
    machine.run("snapshot", here.path)
    _, row = machine.out("log").splitlines()
    assert row.split()[:3] == [here.id[:8], "2h", "ago"]
    assert row.split()[5:7] == ["1", "project"] and "請求書" in row
    everything = machine.out("log", "--all")
    assert "Tune the cache␇" in everything
    assert max(map(width, everything.splitlines())) <= 80
    assert [entry["session"] for entry in machine.json("log")] == [here.id]


def test_long_names_still_fit(machine):
    made = machine.session("a-session-with-a-long-name", project=machine.root / ("p" * 30))
    made.turn("A title of some length that will not fit in the row")
    machine.run("snapshot", made.path)
    assert max(map(width, machine.out("log", "--all").splitlines())) <= 80


def test_one_sessions_snapshots(machine):
    made = machine.session()
    made.turn("first")
    before = made.compact(trigger="auto", preTokens=167_000, postTokens=9_000)
    made.turn("second")
    made.subagent("a1").turn("look")
    machine.run("snapshot", made.path)
    rows = machine.json("log", made.id[:6])
    assert [(row["event"], row["compaction"]) for row in rows] == [
        ("pre-compact", 1),
        ("post-compact", 1),
        ("manual", None),
    ]
    assert (rows[0]["bytes"], rows[0]["sha256"]) == (
        len(before),
        hashlib.sha256(before).hexdigest(),
    )
    assert {row["session"] for row in rows} == {made.id}
    assert sorted(row["time"] for row in rows) == [row["time"] for row in rows]
    text = machine.out("log", made.id)
    assert all(row["id"][:8] in text for row in rows)
    assert "auto     167k → 9k" in text
    assert f"{made.id[:8]}/a1" in text
