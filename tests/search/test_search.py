import json
import shlex
import shutil
import sqlite3
from datetime import UTC, datetime

import pytest

from ccarchive.cli.output import MODEL_LIMIT

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def found(machine, *arguments, **options):
    return [hit["text"] for hit in machine.json("search", *arguments, **options)]


def opened(machine, hit):
    program, *arguments = shlex.split(hit["command"])
    assert program == "ccarchive"
    return machine.out(*arguments)


def destroy_frames(machine):
    for row in machine.git("rev-list", "--objects", "--branches").splitlines():
        if row.endswith(".zst"):
            (machine.git_dir / "objects" / row[:2] / row[2:40]).unlink()


def spill(session, text, name="toolu_1.txt"):
    path = session.path.with_suffix("") / "tool-results" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return f"<persisted-output>\nOutput too large. Full output saved to: {path}\n"


def test_the_default_scope_is_this_project_from_any_subfolder(installed):
    (installed.project / ".git").mkdir()
    (inner := installed.project / "src").mkdir()
    (elsewhere := installed.root / "elsewhere").mkdir()
    installed.session(start=NOON).turn("walrus here")
    other = installed.session(project=elsewhere)
    other.turn("walrus there")
    assert found(installed, "walrus", cwd=inner) == ["walrus here"]
    assert "--all" in installed.out("search", "there")
    assert found(installed, "walrus", "--all") == ["walrus there", "walrus here"]
    assert found(installed, "walrus") == ["walrus here"]
    assert found(installed, "walrus", "--session", other.id[:8]) == ["walrus there"]


def test_filters(installed):
    session = installed.session(start=NOON)
    session.turn("walrus asked", "walrus answered")
    session.time = NOON.replace(hour=15)
    session.tool("Bash", {"command": "grep walrus"}, "walrus printed")
    session.tool("Read", {"file_path": "a.txt"}, "walrus read")
    ran = ["walrus printed", "Bash\ncommand: grep walrus"]
    for options, expected in {
        "--role user": ["walrus asked"],
        "--role assistant": ["walrus answered"],
        "--role user --role assistant": ["walrus asked", "walrus answered"],
        "--role tool": ["walrus read", *ran],
        "--tool bash": ran,
        "--since 2026-03-02T14:00": ["walrus read", *ran],
        "--until 2026-03-02T14:00": ["walrus asked", "walrus answered"],
        "--since 2026-03-03": [],
        "--limit 1": ["walrus asked"],
    }.items():
        assert found(installed, "walrus", *options.split()) == expected, options


def test_own_words_come_first_and_then_the_newest_across_sessions(installed):
    first, second = installed.session(start=NOON), installed.session(start=NOON)
    first.user("walrus mine")
    for number in range(6):
        session = (first, second)[number % 2]
        session.time = NOON.replace(minute=number + 1)
        session.reply(f"walrus {number} " + "padding " * 20_000)
    texts = found(installed, "walrus")
    assert [text.split()[1] for text in texts] == ["mine", *"543210"]


@pytest.mark.parametrize("indexed_before", [False, True])
def test_removed_finds_only_what_a_compaction_took(installed, indexed_before):
    session = installed.session()
    session.turn("walrus gone")
    line = session.tool("Bash", {"command": "make"}, spill(session, "walrus spilled"))
    kept = session.user("walrus kept")
    if indexed_before:
        assert len(found(installed, "walrus")) == 3
        assert found(installed, "walrus", "--removed") == []
    session.compact(keep=[kept])
    session.turn("walrus later")
    gone, spilled = installed.json("search", "walrus", "--removed")
    assert gone["text"] == "walrus gone"
    assert (spilled["text"], spilled["line"], spilled["tool"]) == ("walrus spilled", line, "Bash")


def test_a_spill_that_is_indexed_before_its_result_is_joined_to_it(installed):
    session = installed.session()
    session.turn("build it")
    notice = spill(session, "walrus spilled")
    assert found(installed, "walrus") == ["walrus spilled"]
    line = session.tool("Bash", {"command": "make"}, notice + "Preview: walrus spilled")
    assert [hit["line"] for hit in installed.json("search", "walrus", "--tool", "Bash")] == [line]


def test_a_result_keeps_its_tool_when_the_call_was_indexed_earlier(installed):
    session = installed.session()
    session.reply([{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}])
    for _ in range(2):
        assert found(installed, "walrus") == []
        session.reply("Waiting.")
    session.user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "walrus"}])
    assert found(installed, "walrus", "--tool", "Bash") == ["walrus"]


@pytest.mark.parametrize("indexed_before", [False, True])
@pytest.mark.parametrize("fate", ["live", "deleted", "pruned"])
def test_the_printed_command_opens_each_hit(installed, fate, indexed_before):
    session = installed.session()
    session.turn("walrus prompt", "walrus reply")
    session.tool("Bash", {"command": "ls"}, "row\n" * 200 + "walrus output")
    session.tool("Bash", {"command": "make"}, spill(session, "row\n" * 90_000 + "walrus spilled"))
    session.subagent("a1b2c3").turn("Look around.", "walrus delegated")
    before = session.compact("walrus summary")
    session.turn("walrus afterwards")
    installed.run("search" if indexed_before else "snapshot", *["walrus"] * indexed_before)
    if fate == "deleted":
        shutil.rmtree(session.path.parent)
    elif fate == "pruned":
        session.path.write_bytes(session.bytes[len(before) :])
    hits = installed.json("search", "walrus")
    words = [hit["text"].rpartition("walrus ")[2] for hit in hits]
    expected = ["afterwards", "delegated", "output", "prompt", "reply", "spilled", "summary"]
    assert sorted(words) == expected
    screen = installed.out("search", "walrus")
    for word, hit in zip(words, hits, strict=True):
        assert hit["command"] in screen
        assert f"walrus {word}" in screen
        assert f"walrus {word}" in opened(installed, hit)


def test_each_message_appears_once_however_it_is_stored(installed):
    session = installed.session()
    for number in range(4):
        session.turn(f"walrus {number}")
        installed.run("snapshot")
        session.compact()
        assert len(found(installed, "walrus")) == number + 1
    fork = installed.session()
    fork.raw(session.bytes.replace(session.id.encode(), fork.id.encode()))
    fork.turn("walrus 3")
    assert sorted(found(installed, "walrus")) == [f"walrus {n}" for n in (0, 1, 2, 3, 3)]


def test_feedback_on_a_refused_tool_is_one_hit_of_own_words(installed):
    refusal = "The user doesn't want to proceed with this tool use. the user said:\nuse the walrus"
    installed.session().tool("Edit", {}, refusal, failed=True)
    assert [hit["kind"] for hit in installed.json("search", "walrus")] == ["user"]


def test_a_line_that_was_half_written_is_found_once_it_is_whole(installed):
    session = installed.session()
    session.turn("first")
    session.user("walrus")
    whole = session.bytes
    session.path.write_bytes(whole[:-30])
    assert found(installed, "walrus") == []
    session.raw(whole[-30:])
    assert found(installed, "walrus") == ["walrus"]


def test_only_what_is_new_is_read(installed):
    old = installed.session()
    old.turn("walrus old")
    assert found(installed, "walrus") == ["walrus old"]
    destroy_frames(installed)
    installed.session().turn("walrus new")
    assert found(installed, "walrus") == ["walrus new", "walrus old"]


def _sql(statement):
    def spoil(path):
        database = sqlite3.connect(path)
        database.executescript(statement)
        database.close()

    return spoil


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b"not a database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(b""),
        _sql("PRAGMA user_version = 999; DELETE FROM messages"),
        _sql("DROP TABLE messages"),
        _sql("UPDATE texts SET data = x'00'"),
        _sql("DELETE FROM texts"),
        _sql("UPDATE branches SET tip = 'unknown'; DELETE FROM blocks"),
    ],
    ids=["garbage", "cut", "empty", "outdated", "table", "block", "rows", "history"],
)
def test_a_damaged_or_outdated_index_is_rebuilt(installed, spoil):
    installed.session().turn("Which animal?", "walrus")
    assert found(installed, "walrus") == ["walrus"]
    spoil(installed.home / "cache" / "search.sqlite")
    assert found(installed, "walrus") == ["walrus"]


def test_forget_takes_the_sessions_words_out_of_the_index(installed):
    secret, other = installed.session(), installed.session()
    secret.turn("walrus hunter2secret")
    other.turn("walrus stays")
    assert len(found(installed, "walrus")) == 2
    installed.run("forget", secret.id, "--yes")
    assert b"hunter2secret" not in (installed.home / "cache" / "search.sqlite").read_bytes()
    assert found(installed, "walrus", "--all") == ["walrus stays"]


def test_hooks_build_no_index(installed):
    session = installed.session()
    session.turn("walrus")
    installed.hook("PreCompact", session, trigger="manual")
    installed.hook("SessionEnd", session)
    installed.settle()
    assert not list(installed.home.rglob("search*"))


def test_output_for_a_model_is_bounded_and_says_how_to_get_more(installed):
    session = installed.session()
    for number in range(150):
        session.user(f"walrus {number} " + "and more " * 50)
    model = {"CLAUDE_CODE_SESSION_ID": session.id}
    text = installed.out("search", "walrus", "--limit", 500, env=model)
    assert len(text) < MODEL_LIMIT + 200
    assert "Narrow it" in text.splitlines()[-1]
    assert "--limit 60" in installed.run("search", "walrus", env=model).stderr
    assert len(installed.out("search", "walrus", "--limit", 500)) > 2 * MODEL_LIMIT


@pytest.mark.parametrize("word", ["--force", "-rf", "-h", "--no-verify", "--depth=1", "-"])
def test_a_word_that_looks_like_an_option_is_searched_for(installed, word):
    session = installed.session()
    session.user(f"never pass {word} again")
    session.user("force rf h no verify depth 1")
    assert found(installed, word) == [f"never pass {word} again"]


def test_our_own_options_can_be_searched_for_after_two_dashes(installed):
    installed.session().user("pass --all to it")
    assert len(json.loads(installed.out("search", "--json", "--", "--all"))) == 1


def test_japanese_through_the_command_and_an_empty_query(installed):
    installed.session().turn("本番の設定は変更しないでください")
    assert "本番の設定は" in installed.out("search", "設定")
    assert "empty" in installed.error("search", " ")


def test_an_empty_archive_has_no_match(machine):
    assert "No match" in machine.out("search", "walrus")
    assert machine.json("search", "walrus") == []


def test_a_damaged_session_is_named_and_the_others_are_searched(machine):
    damaged = machine.session()
    damaged.turn("walrus lost")
    machine.run("snapshot")
    damaged.path.unlink()
    destroy_frames(machine)
    machine.session().turn("walrus sound")
    machine.run("snapshot")
    result = machine.run("search", "walrus")
    assert "walrus sound" in result.stdout
    assert f"session {damaged.id} was not searched" in result.stderr


def test_an_index_that_cannot_be_written_is_made_in_memory(installed):
    installed.session().turn("walrus")
    (installed.home / "cache" / "search.sqlite").mkdir(parents=True)
    result = installed.run("search", "walrus")
    assert "walrus" in result.stdout
    assert "cannot be kept" in result.stderr
