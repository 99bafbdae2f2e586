import pytest

from ccarchive.views.redact import MASK, redacted

# Invented, and put together here so that no scanner takes this file for a leak.
AWS = "AKIA" + "QWERTYUIOP123456"
GITHUB = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
ANTHROPIC = "sk-ant-" + "api03-" + "Zy9_x" * 8
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("the id is {} here", AWS),
        ("token {}", GITHUB),
        ("キーは{}です", ANTHROPIC),
        ("キーは{}です", AWS),
        ("export DB_PASSWORD={}", "correct-horse-9"),
        ('password = "{}"', "hunter2hunter2"),
        ("postgres://app:{}@db.example.org/x", "s3cr3tpass"),
        ("Authorization: Bearer {}", "abcdef0123456789abcdef"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", KEY_BODY),
        ("x " * 1490 + "{}" + " y" * 2000, GITHUB),
    ],
    ids=range(10),
)
def test_masks(template, secret):
    masked, number = redacted(template.format(secret))
    assert MASK in masked
    assert secret[:9] not in masked and secret[-9:] not in masked
    assert number == 1


def test_leaves_ordinary_text():
    text = 'Edit "src/app/main.py", commit 3f2a91c0, see https://example.org/a?b=1 and $API_TOKEN.'
    assert redacted(text) == (text, 0)


@pytest.mark.parametrize(
    "command",
    [
        *("show", "show --markdown", "show --html -"),
        *("diff", "diff --full", "diff --json", "diff --html -"),
    ],
)
def test_every_export_is_masked_and_counted(machine, command):
    made = machine.session()
    made.turn(f"Never print {AWS} anywhere.")
    made.tool("Bash", {"command": f"login {GITHUB}"}, f"hello {AWS}")
    made.compact(f"Logged in with {GITHUB}.")
    result = machine.run(*command.split(), made.path, "--redact")
    assert MASK in result.stdout
    assert AWS[:8] not in result.stdout and GITHUB[:8] not in result.stdout
    assert "Masked 2 secrets" in result.stderr


def test_a_secret_that_the_title_cuts_short(machine):
    made = machine.session()
    made.turn("x " * 45 + GITHUB)
    assert GITHUB[:12] not in machine.out("show", made.path, "--html", "-", "--redact")
