"""Every route by which the user's words arrive, and what only looks like them."""

import json

import pytest

WORDS = "Never rename the public exports."
REFUSAL = (
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, "
    "the user said:\n"
)


def queue(session, operation, **fields):
    record = {"type": "queue-operation", "operation": operation, "sessionId": session.id} | fields
    session.raw(json.dumps(record).encode() + b"\n")


def attached(session, **fields):
    attachment = {"type": "queued_command", "prompt": WORDS} | fields
    session.record(type="attachment", attachment=attachment)


def queued(session):
    queue(session, "enqueue", content=WORDS)
    queue(session, "remove")


def queued_and_attached(session):
    queued(session)
    attached(session)


def queued_for_the_next_turn(session):
    queue(session, "enqueue", content=WORDS)
    queue(session, "dequeue")
    session.user(WORDS)


def taken_back(session):
    queue(session, "enqueue", content=WORDS)
    queue(session, "popAll", content=WORDS)


def command(name):
    return f"<command-name>/{name}</command-name>\n<command-args>{WORDS}</command-args>"


SAID = {
    "prompt": lambda s: s.user(WORDS),
    "wrapped": lambda s: s.user(f"<ide_selection>x = 1</ide_selection>\n{WORDS}"),
    "answer": lambda s: s.tool("AskUserQuestion", {}, details={"answers": {"Rename?": WORDS}}),
    "feedback": lambda s: s.tool("Edit", {}, REFUSAL + WORDS, failed=True),
    "attachment": attached,
    "queue operations": queued,
    "both": queued_and_attached,
    "next turn": queued_for_the_next_turn,
    "command": lambda s: s.user(command("review")),
    "beside a result": lambda s: s.user(
        [
            {"type": "tool_result", "tool_use_id": "t", "content": "ok"},
            {"type": "text", "text": WORDS},
        ]
    ),
}
NOT_SAID = {
    "meta": lambda s: s.user(WORDS, isMeta=True),
    "sidechain": lambda s: s.user(WORDS, isSidechain=True),
    "reminder": lambda s: s.user(f"<system-reminder>{WORDS}</system-reminder>"),
    "notification": lambda s: s.user(f"<task-notification>x</task-notification>\n{WORDS}"),
    "queued notification": lambda s: attached(s, commandMode="task-notification"),
    "shell output": lambda s: s.user(f"<bash-stdout>{WORDS}</bash-stdout>"),
    "hook": lambda s: s.user(f"Stop hook feedback:\n{WORDS}"),
    "interrupt": lambda s: s.user("[Request interrupted by user]"),
    "client command": lambda s: s.user(command("rename")),
    "quoted by a tool": lambda s: s.tool("Bash", {}, f"the user said:\n{WORDS}", failed=True),
    "taken back": taken_back,
}


def lost_after(machine, write):
    session = machine.session()
    session.turn("Draw a chart.")
    write(session)
    session.reply("Right.")
    session.compact("Draw a chart.")
    return machine.json("diff", session.path)["lost"]


@pytest.mark.parametrize("route", SAID)
def test_said(machine, route):
    [lost] = lost_after(machine, SAID[route])
    assert lost["text"].removeprefix("/review ") == WORDS
    assert lost["decision"]


@pytest.mark.parametrize("route", NOT_SAID)
def test_not_said(machine, route):
    assert lost_after(machine, NOT_SAID[route]) == []
