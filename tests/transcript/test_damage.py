"""What real files contain, and what lies past the limits."""

import json
import sys

import pytest

from ccarchive.transcript.lines import MAX_LINE_BYTES

MESSAGES = ["first", "one", "second", "two"]
MEMORY_CAP = 400 << 20

if sys.platform == "linux":
    import resource


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn("first", "one")
    made.turn("second", "two")
    made.compact("The summary.")
    return made


def rewrite(session, change):
    session.path.write_bytes(b"".join(change(session.bytes.splitlines(keepends=True))))


DAMAGE = {
    "torn last line": (lambda rows: [*rows, rows[0][:40]], 0),
    "torn line": (lambda rows: [rows[0], rows[1][:90] + b"\n", *rows[1:]], 1),
    "torn, then glued": (lambda rows: [rows[0], rows[1][:-30], *rows[1:]], 1),
    "glued": (lambda rows: [rows[0].rstrip(), *rows[1:]], 0),
    "glued before the boundary": (lambda rows: [*rows[:3], rows[3].rstrip(), *rows[4:]], 0),
    "glued after the boundary": (lambda rows: [*rows[:4], rows[4].rstrip(), *rows[5:]], 0),
    "NUL run": (lambda rows: [*rows[:2], b"\0" * 4096, *rows[2:]], 1),
    "no final newline": (lambda rows: [*rows[:-1], rows[-1].rstrip()], 0),
    "repeated uuids": (lambda rows: [*rows[:4], *rows[:2], *rows[4:], *rows], 0),
    "BOM": (lambda rows: [b"\xef\xbb\xbf", *rows], 0),
    "CRLF": (lambda rows: [row.replace(b"\n", b"\r\n") for row in rows], 0),
    "blank lines": (lambda rows: [row + b"\n" for row in rows], 0),
    "not records": (lambda rows: [rows[0], b"[1]\n", b"\xff\xfe\n", *rows[1:]], 2),
    "missing link": (lambda rows: [r.replace(b'Uuid":"', b'Uuid":"x') for r in rows], 0),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_whole_records_are_read_and_the_rest_counted(machine, session, damage):
    change, unreadable = DAMAGE[damage]
    rewrite(session, change)
    machine.run("snapshot", session.path)
    for target in (session.path, session.id):
        diff = machine.json("diff", target)
        assert [message["text"] for message in diff["removed"]] == MESSAGES
        assert (diff["compaction"], diff["unreadable_lines"]) == (1, unreadable)
        assert diff["summary"].endswith("The summary.")
    assert machine.out("show", session.id).count("  first\n") == 1


OTHER_FORMS = {
    "JSON array": lambda rows: [b"[", b",".join(row.rstrip() for row in rows), b"]"],
    "with CR": lambda rows: [row.replace(b"\n", b"\r") for row in rows],
    "JSON record on each line": lambda rows: [row[:-20] + b"\n" for row in rows],
}


@pytest.mark.parametrize("cause", OTHER_FORMS)
def test_a_file_in_another_form_is_refused(machine, session, cause):
    rewrite(session, OTHER_FORMS[cause])
    assert cause in machine.error("diff", session.path)


def test_a_torn_boundary_is_not_called_no_removal(machine, session):
    rewrite(session, lambda rows: [*rows[:4], rows[4][:60] + b"\n", *rows[5:]])
    text = machine.out("diff", session.path)
    assert "1 line could not be read" in text
    assert "nothing has been removed" not in text


def test_old_records_written_again_after_a_compaction_count_once(machine, session):
    rewrite(session, lambda rows: rows + rows[:4])
    session.turn("third", "three")
    session.compact()
    removed = machine.json("diff", session.path)["removed"]
    assert [message["text"] for message in removed[1:]] == ["third", "three"]


@pytest.mark.parametrize("command", ["diff", "diff --full", "diff --json", "show", "show -o -"])
def test_odd_characters_come_out_harmless(machine, command):
    made = machine.session()
    made.turn("Never \ud83d drop\u2028the \x1b[2J\x1b]0;x\x07 \x9b \u202e index.")
    made.compact("\x1b[31mNothing.", trigger="\x1b[2J")
    text = machine.out(*command.split(), made.path)
    assert "index." in text
    assert not set(text) & set("\x1b\x07\x9b\u2028\u202e")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def message_of(content):
    return b'{"type":"user","uuid":"u","message":{"content":' + content + b"}}\n"


PAST_THE_LIMITS = {
    "long": lambda: message_of(b'"' + b"x" * 3 * MAX_LINE_BYTES + b'"'),
    "deep": lambda: message_of(b"[" * 1_000_000 + b"]" * 1_000_000),
    "deep records": lambda: b'{"type":' * 1_000_000 + b"\n",
    "wide": lambda: message_of(b"[" + b"{}," * (MAX_LINE_BYTES // 4) + b"{}]"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize("excess", PAST_THE_LIMITS)
def test_a_line_past_the_limits_is_skipped_and_reported(machine, session, excess):
    rewrite(session, lambda rows: [*rows[:2], PAST_THE_LIMITS[excess](), *rows[2:]])
    machine.run("snapshot", session.path, preexec_fn=capped)
    for target in (session.path, session.id):
        screen = machine.out("diff", target, preexec_fn=capped)
        assert "removed 4 messages" in screen
        assert "1 line could not be read" in screen
    shown = machine.run("show", session.id, preexec_fn=capped)
    assert "L4 " in shown.stdout
    assert "1 line could not be read" in shown.stderr
    session.path.unlink()


def test_deep_tool_input_is_cut_off(machine):
    made = machine.session()
    made.tool("Odd", {"tree": json.loads("[" * 300 + "]" * 300)})
    made.compact()
    assert "[nested too deeply]" in machine.json("diff", made.path)["removed"][0]["text"]
    assert "[nested too deeply]" in machine.out("diff", made.path, "--full", "--redact")
