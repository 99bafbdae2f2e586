import dataclasses
from typing import NamedTuple

import pytest

from ccarchive.secrets.redaction import MASK
from ccarchive.views.redact import redacted
from tests.support.invented_secrets import invent, private_key

AWS, GITHUB = invent("aws-id"), invent("github")
PASSWORD = invent("chosen-password")
SHOW = ["show", "show --full", "show --markdown", "show --html -"]
DIFF = ["diff", "diff --full", "diff --json", "diff --html -"]


def pieces_shown(secret, output):
    pieces = [secret[start : start + 8] for start in range(len(secret) - 7)]
    return [piece for piece in pieces if piece in output]


def test_reaches_into_every_kind_of_container():
    class Row(NamedTuple):
        kind: str
        cells: tuple

    @dataclasses.dataclass(frozen=True)
    class Table:
        rows: list
        given: dict

    table = Table([Row("user", (f"is {PASSWORD}", 1))], {"password": PASSWORD, AWS: "pwd=user"})
    expected = Table([Row("user", (f"is {MASK}", 1))], {"password": MASK, MASK: f"pwd={MASK}"})
    assert redacted(table) == (expected, 3)


def test_an_input_nested_too_deep_to_follow_is_not_shown():
    nested = [GITHUB]
    for _ in range(900):
        nested = [nested]
    assert GITHUB not in str(redacted(nested)[0])


@pytest.mark.parametrize("command", SHOW + DIFF)
def test_every_export_is_masked_and_counted(machine, command):
    pem, body = private_key("ec-key")
    made = machine.session()
    made.turn(f"Never print {AWS} anywhere.")
    made.turn(f"Never share this one: {'it is private, ' * 9}\n{pem}")
    made.tool("Bash", {"command": f"login {GITHUB}"}, f"\x1b[1mDB_PASSWORD\x1b[m\x1b[K={PASSWORD}")
    made.tool("Bash", {"command": f"{'x' * 70} {GITHUB}"}, f"{GITHUB[:9]}\x1b[0m{GITHUB[9:]}", True)
    made.compact(f"Logged in with {GITHUB}.")
    result = machine.run(*command.split(), made.path, "--redact")
    assert MASK in result.stdout
    for secret in (AWS, GITHUB, PASSWORD, body):
        assert pieces_shown(secret, result.stdout) == []
    assert "Masked 4 secrets" in result.stderr


@pytest.mark.parametrize("command", ["show --markdown", "show --html -", "diff --html -"])
@pytest.mark.parametrize(
    ("prompt", "secret"),
    [
        ("x " * 45 + GITHUB, GITHUB),
        ("x " * 42 + f"redis://:{PASSWORD}!{'z' * 20}@cache", PASSWORD),
        (private_key("rsa-key")[0], private_key("rsa-key")[1]),
    ],
    ids=["token", "address", "private key"],
)
def test_a_secret_that_the_title_cuts_short(machine, command, prompt, secret):
    made = machine.session()
    made.turn(prompt)
    made.compact()
    assert pieces_shown(secret, machine.out(*command.split(), made.path, "--redact")) == []


@pytest.mark.parametrize("options", [[], ["--markdown"], ["--html", "-"], ["--line", "52-58"]])
def test_a_private_key_in_a_side_file_however_it_is_cut(machine, options):
    pem, body = private_key("rsa-key")
    made = machine.session()
    made.turn("Read the key.")
    spilled = made.path.with_suffix("") / "tool-results" / "key.txt"
    spilled.parent.mkdir(parents=True)
    spilled.write_text("line\n" * 45 + pem, "utf-8", newline="")
    machine.run("snapshot", made.path)
    shown = machine.out("show", made.id, "--file", "tool-results/key.txt", "--redact", *options)
    assert MASK in shown
    assert pieces_shown(body, shown) == []
