import time

import pytest

from ccarchive.secrets import detector
from ccarchive.secrets.redaction import MASK, redact
from tests.support import invented_secrets
from tests.support.invented_secrets import invent, private_key

# Nothing tells these from an ordinary word, a hash or an identifier.
BEYOND_REACH = {"use this one instead: @", "log in as sam / @", "the password is @"}


def masked(text):
    return redact([text]).texts.get(text, text)


@pytest.mark.parametrize("group", ["token", "key", "password", "private key"])
def test_invented_secrets_are_masked(group):
    cases = [case for case in invented_secrets.cases(seed=1) if case.group == group]
    # The held-out surroundings are for the benchmark: no rule is to be fitted to them.
    cases = [c for c in cases if not c.held_out and c.surroundings not in BEYOND_REACH]
    assert len(cases) > 30
    assert [(c.kind, c.surroundings) for c in cases if c.shows_in(masked(c.text))] == []


@pytest.mark.parametrize(
    "text",
    [
        'Edit "src/app/main.py", commit 3f2a91c0, see https://example.org/a?b=1 and $API_TOKEN.',
        "password: string;\n  token: Optional[str] = None\n  secret = self.secret",
        "connect(password=password, api_key=settings.API_KEY, token=get_token())",
        'DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=your-api-key\npassword = "<password>"\nTOKEN=xxxxxx',
        "postgres://user:password@host/db and ssh://git@example.org:22/x",
        "--- PASS: TestLogin2 (0.01s)\nwe pass sessionID on; max_tokens=4096",
        'password_file: /run/secrets/db\nlabel = {"password": "Enter your password"}',
        "id 9e3779b1-0000-4000-8000-000000000001, sha " + "3f2a91c0" * 5,
        'HEADER = "-----BEGIN PRIVATE KEY-----"; FOOTER = "-----END PRIVATE KEY-----"',
        private_key("rsa-key")[0].replace("RSA PRIVATE KEY", "CERTIFICATE"),
    ],
    ids=range(10),
)
def test_ordinary_text_is_left(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "name", ["SITE_PASSWORD", "NEXT_AUTH_SECRET", "STORAGE_ACCOUNT_KEY", "PROJECT_TOKEN"]
)
def test_a_word_of_harmless_keys_does_not_excuse_a_secret(name):
    value = invent("hex-key")
    assert masked(f"{name}={value}") == f"{name}={MASK}"
    assert masked(f"CACHE_KEY={value}") == f"CACHE_KEY={value}"


def test_only_the_value_goes():
    text = f"Server=db;Password={invent('chosen-password')};User Id=app"
    assert masked(text) == f"Server=db;Password={MASK};User Id=app"


def test_a_token_is_named_by_its_provider_and_found_once():
    text = f"GITHUB_TOKEN={invent('github')}"
    (finding,) = detector.find(text)
    assert (finding.kind, finding.parts(text)) == ("GitHub token", (invent("github"),))


def test_a_private_key_keeps_its_lines():
    pem, body = private_key("pkcs8-key")
    assert masked(pem).split("\n")[1:-1] == [MASK] * len(body.split("\n"))


def test_what_one_text_gives_away_is_masked_in_the_others():
    passwords = [invent("generated-password", seed) for seed in range(200)]
    echo = " ".join(passwords)
    done = redact([*(f"password={password}" for password in passwords), echo])
    assert done.texts[echo] == " ".join([MASK] * 200)
    assert len(done.secrets) == 200


def test_a_common_word_is_masked_only_as_a_password():
    assert masked("PASSWORD=admin\nopen the admin page") == f"PASSWORD={MASK}\nopen the admin page"


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "aB3", "eyJ-", "sk-", "password", "password=", 'token="', "key ", "key>", "://a:"),
        *("mysql ", "curl -u ", "Cookie: ", "-----BEGIN PRIVATE KEY-----", "\\", "@tcp(", "a_"),
        *("-----END PRIVATE KEY-----", " MIIabcIBAA", "\x1b[", "password=a;b ", "hvs."),
    ],
)
def test_time_grows_with_the_length_and_no_faster(unit):
    def seconds(length):
        start = time.process_time()
        masked(unit * (length // len(unit)))
        return time.process_time() - start

    # Quadratic time would give 16.
    assert seconds(120_000) < 9 * seconds(30_000) + 0.05
