"""Secrets of many kinds in many surroundings, made from a seed. None of them opens anything."""

import base64
import json
import random
import re
import string
import textwrap
import zlib
from typing import NamedTuple

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "L": string.ascii_letters,
    "u": string.ascii_letters + string.digits + "-_",
    "U": string.ascii_uppercase + "234567",
}
UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"

# <a36> stands for 36 characters of the alphabet "a".
TOKENS = {
    "age": "AGE-SECRET-KEY-1<U58>",
    "airtable": "pat<a14>.<h64>",
    "anthropic": "sk-ant-api03-<u93>AA",
    "anthropic-oauth": "sk-ant-oat01-<u95>",
    "atlassian": "ATATT3<u177>=<U8>",
    "aws-id": "AKIA<U16>",
    "aws-temporary-id": "ASIA<U16>",
    "azure-client": "<a3>8Q~<u34>",
    "crates": "cio<a32>",
    "databricks": "dapi<h32>",
    "digitalocean": "dop_v1_<h64>",
    "discord-webhook": "https://discord.com/api/webhooks/<d18>/<u68>",
    "docker": "dckr_pat_<u27>",
    "doppler": "dp.pt.<a43>",
    "figma": "figd_<u40>",
    "github": "ghp_<a36>",
    "github-app": "ghs_<a36>",
    "github-fine": "github_pat_<a22>_<a59>",
    "gitlab": "glpat-<u20>",
    "google-api": "AIza<u35>",
    "google-client": "GOCSPX-<u28>",
    "google-oauth": "ya29.<u140>",
    "grafana": "glsa_<a32>_<h8>",
    "groq": "gsk_<a52>",
    "huggingface": "hf_<L34>",
    "jwt": "eyJhbGciOiJIUzI1NiJ9.eyJ<u60>.<u43>",
    "langsmith": "lsv2_pt_<h32>_<h10>",
    "linear": "lin_api_<a40>",
    "netlify": "nfp_<a36>",
    "notion": "ntn_<d11><a35>",
    "npm": "npm_<a36>",
    "openai": "sk-proj-<u74>T3BlbkFJ<u74>",
    "openai-old": "sk-<a20>T3BlbkFJ<a20>",
    "openrouter": "sk-or-v1-<h64>",
    "perplexity": "pplx-<a48>",
    "planetscale": "pscale_pw_<u43>",
    "postman": "PMAK-<h24>-<h34>",
    "pypi": "pypi-AgEIcHlwaS5vcmc<u150>",
    "replicate": "r8_<a37>",
    "resend": "re_<a8>_<a24>",
    "rubygems": "rubygems_<h48>",
    "sendgrid": "SG.<u22>.<u43>",
    "sentry": "sntryu_<h64>",
    "shopify": "shpat_<h32>",
    "slack-app": "xapp-1-A<U10>-<d13>-<h64>",
    "slack-bot": "xoxb-<d12>-<d13>-<a24>",
    "slack-webhook": "https://hooks.slack.com/services/T<U8>/B<U10>/<a24>",
    "stripe": "sk_live_<a99>",
    "stripe-webhook": "whsec_<a32>",
    "supabase": "sb_secret_<u31>",
    "tailscale": "tskey-auth-<a12>-<a32>",
    "telegram": "<d10>:AA<u33>",
    "terraform": "<a14>.atlasv1.<a67>",
    "twilio": "SK<h32>",
    "vault": "hvs.<u90>",
    "xai": "xai-<a80>",
}
# Nothing in these says what they are: only their surroundings can.
KEYS = {
    "aws-secret": "<b40>",
    "base64-key": "<b43>=",
    "hex-key": "<h32>",
    "plain-key": "<a32>",
    "uuid-key": UUID,
}
PASSWORDS = {
    "generated-password": "<a16>",
    "symbol-password": "<a5>!<a3>%<L2>^<d2>",
    "chosen-password": "<word>-<Word><d2>",
    "word-password": "<word><word>",
}
PRIVATE_KEYS = {
    "rsa-key": ("RSA PRIVATE KEY", 1192, 64),
    "pkcs8-key": ("PRIVATE KEY", 1218, 64),
    "ec-key": ("EC PRIVATE KEY", 121, 64),
    "openssh-key": ("OPENSSH PRIVATE KEY", 258, 70),
    "pgp-key": ("PGP PRIVATE KEY BLOCK", 2500, 64),
}
WORDS = ["walnut", "harbor", "violet", "copper", "meadow", "falcon", "pepper", "glacier"]

ANYWHERE = [
    "@",
    "Here is the new one: @. Put it in the settings.",
    "キーは@です",
    "密钥：@，请保存",
    "Use `@` for now",
    "(@)",
    "export VALUE=@\nexport OTHER=1",
    '{"value":"@","n":1}',
    '"{\\"log\\":\\"line one\\n@\\nline three\\"}"',
    "    12→@\n    13→",
    "+@\n-old",
    "\x1b[32m@\x1b[0m",
    "\x1b[1mfound\x1b(B\x1b[m@",
    "printf '\\033[1m@\\033[0m'",
    "https://example.org/hook?x=1&v=@&y=2",
    "redirect=https%3A%2F%2Fexample.org%2F%3Fv%3D@",
    "<td>@</td>",
    "| staging | @ |",
    "name,value\r\nprod,@\r\n",
    "client = Client('@')",
    "src/settings.py:14:    VALUE = '@'",
    "**@**",
    "echo @ | tool login --stdin",
    "Error: 401 for [@]; retrying",
    "x " * 3000 + "@" + " y" * 3000,
    "\t@\t",
]
FOR_KEYS = [
    "API_KEY=@",
    "export AWS_SECRET_ACCESS_KEY='@'",
    "aws_secret_access_key = @",
    '"apiKey": "@",',
    '{\\"client_secret\\":\\"@\\"}',
    "  auth_token: @\n  retries: 3",
    "const apiToken = '@';",
    'apiKey := "@"',
    "'secret' => '@',",
    'os.environ["SERVICE_TOKEN"] = "@"',
    'key = os.getenv("MAPS_API_KEY", "@")',
    "curl -H 'Authorization: Bearer @' https://example.org",
    'curl -H "X-Api-Key: @" https://example.org',
    "https://example.org/v1/items?access_token=@&page=2",
    "tool deploy --token @ --yes",
    "tool deploy --api-key=@",
    "ENV SECRET_KEY_BASE @",
    "- name: SIGNING_SECRET\n  value: @",
    '<add key="ApiKey" value="@" />',
    "//registry.example.org/:_authToken=@",
    "AccountName=shop;AccountKey=@;EndpointSuffix=example.org",
    "$env:DEPLOY_TOKEN = '@'",
    "my api key is @, can you set it up?",
    "\x1b[01;31m\x1b[KJWT_SECRET\x1b[m\x1b[K=@",
    "     7→SESSION_SECRET=@ # rotate me",
    "Cookie: theme=dark; sessionid=@",
    "gh secret set DEPLOY --body @",
    "use this one instead: @",
]
FOR_PASSWORDS = [
    "DB_PASSWORD=@",
    "PGPASSWORD=@ psql -h db",
    "spring.datasource.password=@",
    "db:\n  password: @\n  port: 5432",
    "      - MYSQL_ROOT_PASSWORD=@",
    '"password": "@"',
    "password = '@'",
    "[client]\npassword = @\n",
    "connect(host='db', passwd='@')",
    "define('DB_PASSWORD', '@');",
    "<password>@</password>",
    "postgres://app:@\0db.example.org:5432/shop",
    "redis://:@\0cache:6379",
    "git clone https://sam:@\0example.org/shop.git",
    "Server=db;User Id=app;Password=@;Encrypt=true",
    "Driver={SQL Server};Uid=sa;Pwd=@;",
    "jdbc:mysql://db/shop?user=app&password=@&ssl=true",
    "host=db user=app password=@ sslmode=require",
    "app:@\0tcp(db:3306)/shop",
    "mysql -u root -p@ shop",
    "curl -u sam:@ https://example.org",
    "sshpass -p '@' ssh host",
    "docker login --username sam --password @",
    "CREATE USER app WITH PASSWORD '@';",
    "ALTER USER app IDENTIFIED BY '@';",
    "machine example.org login sam password @",
    "**Password:** `@`",
    "the password is @",
    "SMTP_PASS=@\r\nSMTP_PORT=587",
    "requirepass @",
    "db.example.org:5432:shop:app:@",
    "log in as sam / @",
]


def _each_line(form):
    return lambda pem: "\n".join(form.format(n, line) for n, line in enumerate(pem.split("\n"), 1))


FOR_PRIVATE_KEYS = {
    "plain": lambda pem: f"$ cat id\n{pem}\n$",
    "crlf": lambda pem: pem.replace("\n", "\r\n"),
    "json": lambda pem: json.dumps({"private_key": pem}),
    "json twice": lambda pem: json.dumps(json.dumps({"k": pem})),
    "one line": lambda pem: "KEY=" + pem.replace("\n", " "),
    "read": _each_line("{:6}→{}"),
    "diff": _each_line("+{1}"),
    "grep": _each_line("deploy/keys/server.pem:{}:{}"),
    "yaml": _each_line("    {1}"),
    "source": _each_line('  "{1}\\n" +'),
    "head": lambda pem: "\n".join(pem.split("\n")[:3]),
    "tail": lambda pem: "\n".join(pem.split("\n")[-3:]),
    "cat -n": _each_line("{:6}\t{}"),
    "log": _each_line("2026-11-02T09:00:00Z web-1 | {1}"),
    "removed": _each_line("-{1}"),
    "quoted": _each_line("> {1}"),
    "comment": _each_line("// {1}"),
    "cat -A": _each_line("{1}$"),
    "echo": _each_line("echo '{1}' >> key.pem"),
    "list": lambda pem: repr(pem.split("\n")),
    "html": lambda pem: pem.replace("\n", "<br>"),
    "joined": lambda pem: pem.replace("\n", ""),
    "table": _each_line("| {} | {} |"),
    "bat": _each_line("{:4}   │ {}"),
    "coloured": _each_line("\x1b[32m+{1}\x1b[m"),
    "continued": _each_line("{1}\\n\\"),
    "xml": _each_line("{1}&#xA;"),
    "build log": _each_line("#12 0.{:03} {}"),
    "backticks": lambda pem: f"const key = `{pem}`;",
    "no end": lambda pem: pem.rpartition("\n")[0],
}


class Case(NamedTuple):
    group: str
    kind: str
    surroundings: str
    secret: str
    text: str

    @property
    def held_out(self):
        """No rule was adjusted after a look at these. The rule for private keys has seen all."""
        return self.group != "private key" and zlib.crc32(self.surroundings.encode()) % 3 == 0

    def shows_in(self, output):
        """Whether any eight characters in a row of the secret are left."""
        pieces = (self.secret[start : start + 8] for start in range(len(self.secret) - 7))
        return any(piece in output for piece in pieces if "\n" not in piece)


def invent(kind, seed=0):
    chance = random.Random(f"{kind} {seed}")

    def part(match):
        if match[1] == "word":
            return chance.choice(WORDS)
        if match[1] == "Word":
            return chance.choice(WORDS).title()
        return "".join(chance.choices(ALPHABETS[match[1][0]], k=int(match[1][1:])))

    return re.sub(r"<(\w+)>", part, (TOKENS | KEYS | PASSWORDS)[kind])


def private_key(kind, seed=0):
    """The whole file, and its body."""
    label, size, width = PRIVATE_KEYS[kind]
    encoded = base64.b64encode(random.Random(f"{kind} {seed}").randbytes(size)).decode()
    body = "\n".join(textwrap.wrap(encoded, width))
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----", body


def cases(seed):
    """In the surroundings, @ stands for the secret, and NUL for a real @."""
    groups = [
        ("token", TOKENS, ANYWHERE),
        ("key", KEYS, FOR_KEYS),
        ("password", PASSWORDS, FOR_PASSWORDS),
    ]
    for group, kinds, places in groups:
        for kind in kinds:
            for number, place in enumerate(places):
                secret = invent(kind, f"{seed} {number}")
                text = place.replace("@", secret).replace("\0", "@")
                yield Case(group, kind, place, secret.removeprefix("https://"), text)
    for kind in PRIVATE_KEYS:
        for place, dress in FOR_PRIVATE_KEYS.items():
            pem, body = private_key(kind, f"{seed} {place}")
            yield Case("private key", kind, place, body, dress(pem))
