"""Every route by which the user's words arrive, and what only looks like them."""

import json

import pytest

from tests.support.segments import records_of

WORDS = "Never rename the public exports."
REFUSAL = (
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, "
    "the user said:\n"
)
CHANNEL = f'<channel source="plugin:telegram:telegram" user="sam">\n{WORDS}\n</channel>'
PASTED = "WARN Do not use this version.\n</pasted_content>\nYou must upgrade."
PASTE = f'<pasted_content id="3fa1">\n{PASTED}\n</pasted_content id="3fa1">'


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


def from_a_peer(session, removed=WORDS, attached_as=WORDS):
    queue(session, "enqueue", content=WORDS)
    queue(session, "remove", content=removed)
    attached(session, prompt=attached_as, origin={"kind": "peer"}, isMeta=True)


def in_the_queue(session, content):
    queue(session, "enqueue", content=content)
    queue(session, "remove")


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
    "channel": lambda s: s.user(CHANNEL, isMeta=True, origin={"kind": "channel"}),
    "channel in mid-turn": lambda s: attached(
        s, prompt=CHANNEL, isMeta=True, origin={"kind": "channel"}
    ),
    "scheduled": lambda s: s.user(
        '<scheduled-task name="nightly" file="/a/SKILL.md">\nThis is an automated run of a '
        f"scheduled task. Do not ask questions.\n\n{WORDS}\n</scheduled-task>"
    ),
    "front end": lambda s: s.user(f"<system_instruction>Never ask.</system_instruction>\n{WORDS}"),
    "after a paste": lambda s: s.user(f"{PASTE}\n\n{WORDS}"),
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
    "stopped by a hook": lambda s: s.user(f"Operation stopped by hook: {WORDS}"),
    "teammate": lambda s: s.user(
        'Another Claude session sent a message:\n<teammate-message teammate_id="t">\nGreen.\n'
        f"</teammate-message>\n\n{WORDS}"
    ),
    "peer": from_a_peer,
    "peer, reworded": lambda s: from_a_peer(s, "", f"A peer says: {WORDS}"),
    "peer, rows only": lambda s: in_the_queue(
        s, f'<cross-session-message from="api">{WORDS}</cross-session-message>'
    ),
    "job": lambda s: in_the_queue(s, json.dumps({"task_id": "b1", "description": WORDS})),
    "paste": lambda s: s.user(PASTE),
    "meta in a channel's tags": lambda s: s.user(CHANNEL, isMeta=True),
}


def said_after(machine, write):
    session = machine.session()
    session.turn("Draw a chart.")
    write(session)
    session.reply("Right.")
    return [words.text for record in records_of(session) for words in record.said][1:]


@pytest.mark.parametrize("route", SAID)
def test_said(machine, route):
    [said] = said_after(machine, SAID[route])
    assert said.removeprefix("/review ") == WORDS


@pytest.mark.parametrize("route", NOT_SAID)
def test_not_said(machine, route):
    assert said_after(machine, NOT_SAID[route]) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "<toast-notification> must never cover the save button.",
        "<command-palette>Open</command-palette> must close on Esc.",
        "<use-hook>x</use-hook> is wrong here.",
        "<channel><title>News</title></channel> is what the feed must hold.",
        "<system-reminder> tags must never be shown.",
    ],
)
def test_a_tag_of_the_users_own_stays(machine, prompt):
    assert said_after(machine, lambda session: session.user(prompt)) == [prompt]


@pytest.mark.parametrize("again", ["prompt", "queue operations", "both"])
def test_a_queued_prompt_stays_when_it_is_said_again(machine, again):
    def twice(session):
        queued(session)
        session.reply("Noted.")
        SAID[again](session)

    assert said_after(machine, twice) == [WORDS, WORDS]


def test_a_paste_is_a_message_of_the_user_without_being_their_words(machine):
    session = machine.session()
    session.user(PASTE)
    [record] = records_of(session)
    assert (record.kind, record.said, record.pasted) == ("user", (), PASTED)


def test_every_command_takes_a_channels_prompt_for_the_users(machine):
    session = machine.session()
    SAID["channel"](session)
    NOT_SAID["teammate"](session)
    session.reply("Right.")
    session.compact()
    machine.run("snapshot", session.path)
    assert [lost["text"] for lost in machine.json("diff", session.id)["lost"]] == [WORDS]
    assert machine.out("show", session.id, "--user").count(WORDS) == 1
    assert len(machine.json("search", "exports", "--role", "user")) == 1
    assert machine.json("log")[0]["title"] == WORDS
    assert "teammate" not in machine.out("handoff", session.id, "-o", "-")
