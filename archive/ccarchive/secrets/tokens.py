"""Tokens that say what they are, by the forms that their providers give them."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

from ccarchive.secrets.finding import Finding, is_placeholder, looks_generated

# Lengths are lower bounds, and generous: providers lengthen their tokens, and logs cut them.
# Where two forms fit, the first counts.
_FORMS = {
    "Anthropic key": [r"sk-ant-[\w-]{20,}"],
    "OpenRouter key": [r"sk-or-v1-\w{20,}"],
    "OpenAI key": [r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", r"sk-\w{20}T3BlbkFJ\w*"],
    "API key": [r"sk-(?:[a-z]{2,8}-)?[A-Za-z0-9]{20}[\w-]*", r"sk_[0-9a-f]{32,}"],
    "1Password token": [r"ops_eyJ[\w+/=-]{40,}"],
    "age key": [r"AGE-SECRET-KEY-1[0-9A-Z]{40,}"],
    "Airtable token": [r"pat\w{14}\.[0-9a-f]{64}"],
    "Atlassian token": [r"AT[AC]TT3[\w=-]{40,}"],
    "AWS access key": [r"A[KS]IA[0-9A-Z]{16}(?![0-9A-Za-z])"],
    "AWS Bedrock key": [r"ABSK[A-Za-z0-9+/]{60,}=*"],
    "Azure client secret": [r"[\w.~-]{3}[78]Q~[\w.~-]{30,33}[\w~-]"],
    "Brevo key": [r"xkeysib-[\w-]{40,}"],
    "crates.io token": [r"cio[A-Za-z0-9]{32}(?!\w)"],
    "Databricks token": [r"dapi[0-9a-f]{32}(?:-\d)?"],
    "DigitalOcean token": [r"do[opr]_v1_[0-9a-f]{32,}"],
    "Discord webhook": [r"discord(?:app)?\.com/api/webhooks/\d{16,20}/[\w-]{30,}"],
    "Docker token": [r"dckr_[po]at_[\w-]{20,}"],
    "Doppler token": [r"dp\.(?:pt|st|ct|sa)\.(?:[\w-]{1,35}\.)?\w{40,}"],
    "Figma token": [r"figd_[\w-]{30,}"],
    "Fly.io token": [r"fm2_[\w+/=]{60,}", r"fo1_[\w-]{40,}"],
    "GitHub token": [r"gh[pousr]_[A-Za-z0-9]{20,}", r"github_pat_\w{30,}"],
    "GitLab token": [r"gl(?:pat|dt|rt|ptt|cbt|oas|agent)-[\w-]{20,}(?:\.\w\w\.\w{9})?"],
    "Google API key": [r"AIza[\w-]{30,}"],
    "Google OAuth secret": [r"GOCSPX-[\w-]{20,}"],
    "Google OAuth token": [r"ya29\.(?:\w\.)?[\w-]{30,}", r"1//0[\w-]{40,}"],
    "Grafana token": [r"glsa_\w{32,}", r"glc_[\w+/]{32,}=*"],
    "Groq key": [r"gsk_[A-Za-z0-9]{30,}"],
    "Heroku key": [r"HRKU-[\w-]{30,}"],
    "Hugging Face token": [r"hf_[A-Za-z0-9]{30,}"],
    "JSON web token": [r"eyJ[\w-]{10,4000}\.eyJ[\w-]{10,}(?:\.[\w-]+)?"],
    "LangSmith key": [r"lsv2_(?:pt|sk)_\w{32,}"],
    "Linear key": [r"lin_(?:api|oauth)_[A-Za-z0-9]{30,}"],
    "Mailgun key": [r"key-[0-9a-f]{32}(?!\w)"],
    "Neon key": [r"napi_[a-z0-9]{50,}", r"npg_[A-Za-z0-9]{12,}"],
    "Netlify token": [r"nf[pcoub]_[A-Za-z0-9]{30,}"],
    "New Relic key": [r"NRAK-[A-Z0-9]{20,}"],
    "Notion token": [r"ntn_[A-Za-z0-9]{40,}", r"secret_[A-Za-z0-9]{43}(?!\w)"],
    "npm token": [r"npm_[A-Za-z0-9]{30,}"],
    "NVIDIA key": [r"nvapi-[\w-]{40,}"],
    "Perplexity key": [r"pplx-[A-Za-z0-9]{40,}"],
    "Pinecone key": [r"pcsk_\w{40,}"],
    "PlanetScale secret": [r"pscale_(?:pw|tkn|oauth)_[\w-]{30,}"],
    "PostHog key": [r"phx_[A-Za-z0-9]{40,}"],
    "Postman key": [r"PMAK-[0-9a-f]{24}-[0-9a-f]{30,}"],
    "Pulumi token": [r"pul-[0-9a-f]{40}"],
    "PyPI token": [r"pypi-AgE[\w-]{50,}"],
    "Replicate token": [r"r8_[A-Za-z0-9]{30,}"],
    "Resend key": [r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}(?!\w)"],
    "RubyGems key": [r"rubygems_[0-9a-f]{40,}"],
    "SendGrid key": [r"SG\.[\w-]{20,24}\.[\w-]{30,}"],
    "Sentry token": [r"sntry[su]_[\w+/=]{40,}"],
    "Shopify token": [r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"],
    "Slack token": [r"xox[a-eprs]-\d[\w%-]{18,}", r"xapp-\d-[\w-]{20,}"],
    "Slack webhook": [r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{30,}"],
    "Square token": [r"sq0(?:atp|csp)-[\w-]{22,}"],
    "Stripe key": [r"sk_(?:live|test)_[A-Za-z0-9]{16,}", r"rk_(?:live|test)_[A-Za-z0-9]{16,}"],
    "Supabase key": [r"sb_secret_[\w-]{20,}", r"sbp_(?:v0_)?[0-9a-f]{40}"],
    "Tailscale key": [r"tskey-[a-z]{3,8}-[\w-]{20,}"],
    "Tavily key": [r"tvly-[\w-]{30,}"],
    "Telegram bot token": [r"(?:bot)?\d{8,12}:AA[\w-]{30,}"],
    "Terraform token": [r"[A-Za-z0-9]{14}\.atlasv1\.[\w-]{50,}"],
    "Twilio key": [r"SK[0-9a-f]{32}(?!\w)"],
    "Vault token": [r"hv[sbr]\.[\w-]{24,}"],
    "Webhook secret": [r"whsec_[A-Za-z0-9+/]{24,}=*"],
    "xAI key": [r"xai-[A-Za-z0-9]{40,}"],
}
# An escape, a colour code or a percent code before a token ends in a letter or a digit.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[0-9\[]m)|(?<=\(B)|(?<=%[0-9][0-9A-F]))"
_KINDS = list(_FORMS)
# The empty group that ends each branch tells which one matched.
_BRANCHES = "|".join(f"(?:{'|'.join(forms)})()" for forms in _FORMS.values())
_TOKEN = re.compile(f"{_START}(?:{_BRANCHES})", re.ASCII)

RANDOM = "random string"
# Any provider's: long, of letters and digits, and no piece of a path, a hash or a longer blob.
_RANDOM = re.compile(
    r"(?<![\w/+.$%-])(?<!h1:)(?<!256:)(?:[a-z]{2,12}[_-]){0,3}[A-Za-z0-9]{32,100}(?![\w/+=%-])",
    re.ASCII,
)
# Identifiers of API objects, publishable keys, integrity hashes and IPFS addresses.
_PUBLIC = re.compile(r"(?:msg|req|toolu|call|resp|chatcmpl|pk|phc|sha)[_-]|Qm|12D3KooW")

_PEM_WIDTHS = (64, 76)

_IN_WORD = (string.ascii_letters + string.digits + "_-.~:/+=%").encode()
_WORDS = bytes(ord("w") if byte in _IN_WORD else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(b"w" * 16 + b"+")


def find(text: str, narrow: bytes) -> Iterator[Finding]:
    """`narrow` is the text with one byte for each character."""
    clean = set()
    for word in _LONG_WORD.finditer(narrow.translate(_WORDS)):
        spelled = narrow[max(word.start() - 1, 0) : word.end()]
        if spelled in clean:
            continue
        found = list(_known(text, *word.span())) or list(_unknown(text, *word.span()))
        if not found:
            clean.add(spelled)
        yield from found


def _known(text: str, start: int, end: int) -> Iterator[Finding]:
    for match in _TOKEN.finditer(text, start, end):
        assert match.lastindex
        if not is_placeholder(match[0]) and re.search("[0-9A-Z]", match[0]):
            yield Finding(_KINDS[match.lastindex - 1], [match.span()])


def _unknown(text: str, start: int, end: int) -> Iterator[Finding]:
    for match in _RANDOM.finditer(text, start, end):
        if len(match[0]) in _PEM_WIDTHS and _is_among_encoded_lines(text, *match.span()):
            continue
        body = match[0][-32:]
        mixed = all(re.search(letters, body) for letters in ("[0-9]", "[a-z]", "[A-Z]", "[g-wG-W]"))
        if mixed and looks_generated(body) and not _PUBLIC.match(match[0]):
            yield Finding(RANDOM, [match.span()])


def _is_among_encoded_lines(text: str, start: int, end: int) -> bool:
    """As in a certificate. Private keys have a rule of their own."""
    around = text[max(start - 100, 0) : start] + " " + text[end : end + 100]
    return re.search("[A-Za-z0-9+/]{64}", around) is not None
