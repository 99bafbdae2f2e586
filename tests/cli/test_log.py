import hashlib
import re
from datetime import UTC, datetime, timedelta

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


def test_a_span_lists_the_work_by_day(machine):
    long = machine.session("long", start=datetime(2026, 3, 1, 23, 50, tzinfo=UTC))
    long.user("Build the statement importer today.", gitBranch="main")
    long.time += timedelta(hours=10)
    long.user("Now handle duplicate rows in it.", gitBranch="duplicates")
    long.tool("Edit", {"file_path": "/shop/src/rows.py"})
    long.tool("Write", {"file_path": "/shop/refused.py"}, failed=True)
    long.subagent("a1").tool("Write", {"file_path": "/shop/helper.py"})
    long.turn("commit this")
    long.time += timedelta(days=3)
    long.turn("Something for a later day.")
    machine.session("earlier", start=datetime(2026, 2, 1, tzinfo=UTC)).turn("Old work")
    machine.session("later", start=datetime(2026, 4, 1, tzinfo=UTC)).turn("New work")
    machine.run("snapshot", "--all")
    (day,) = machine.json("log", "--since", "2026-03-02", "--until", "2026-03-02")
    assert (day["session"], day["day"], day["branches"]) == ("long", "2026-03-02", ["duplicates"])
    assert day["asked"] == ["Now handle duplicate rows in it.", "commit this"]
    assert day["files"] == ["/shop/src/rows.py", "/shop/helper.py"]
    screen = machine.out("log", "--since", "2026-03-01", "--until", "2026-03-03")
    assert re.findall(r"(?m)^\w+day .*", screen) == ["Sunday 2026-03-01", "Monday 2026-03-02"]
    assert "Changed 2 files: rows.py, helper.py" in screen
    assert [row["session"] for row in machine.json("log", "--until", "2026-02-15")] == ["earlier"]
    assert "No session" in machine.out("log", "--since", "2026-05-01")
