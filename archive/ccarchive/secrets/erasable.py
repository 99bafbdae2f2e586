"""Which texts can be erased: not one so short or so structural that a mask would do harm."""

from __future__ import annotations

import re

from ccarchive.base.errors import BadInputError
from ccarchive.secrets import detector, private_keys
from ccarchive.secrets.fingerprint import SHORTEST
from ccarchive.secrets.spelling import skeleton

_MOST_LINES = 200  # each is looked for in all that is ever captured
_MARKER = re.compile(r"-----(?:BEGIN|END) [A-Z ]+-----")
# The first line of every unencrypted OpenSSH key is nearly the same, and says only its type.
_OPENSSH_HEADER = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"
# What transcripts are made of, with 0 for any digit. A later one may have what none has yet.
_STRUCTURE = b"""
{"parentUuid":null,"logicalParentUuid":"","isSidechain":false,"type":"assistant","sessionId":"",
"type":"system","subtype":"compact_boundary" microcompact_boundary "isCompactSummary":true,
"compactMetadata":{"trigger":"manual","preTokens": postTokens preservedMessages messagesSummarized
"message":{"role":"user","content":[{"type":"tool_result","tool_use_id": "toolUseResult":
"type":"attachment" queued_command queue-operation custom-title customTitle ai-title "thinking"
"timestamp":"0000-00-00T00:00:00.000Z" cache_read_input_tokens cache_creation_input_tokens
output_tokens <system-reminder> <local-command-stdout> <command-name> [REDACTED]
"""


def skeletons(text: str) -> list[bytes]:
    """What is looked for. The lines of a text are erased one by one, as tools number and indent
    them; a line that could not be erased alone is left."""
    shown = detector.as_shown(text.replace("\r", "\n"))
    lines = shown.split("\n")
    for key in private_keys.find(shown):
        if len(lines) <= 2 and _MARKER.search(shown):  # a whole key on one line, as in JSON
            lines = list(key.parts(shown))
    lines = list(dict.fromkeys(filter(None, map(str.strip, lines))))
    if not lines:
        raise BadInputError("No text was given, so nothing was erased.")
    if len(lines) > _MOST_LINES:
        raise BadInputError(
            f"The text has {len(lines):,} lines, and at most {_MOST_LINES} can be erased at once. "
            "Give only the secret, or delete whole sessions with `ccarchive forget`."
        )
    objections = [_objection(line) for line in lines]
    if all(objections):
        raise BadInputError(f"Nothing was erased. {objections[0]}")
    pairs = zip(lines, objections, strict=True)
    return [skeleton(line.encode()) for line, objection in pairs if not objection]


def _objection(line: str) -> str | None:
    bare = skeleton(line.encode())
    if len(bare) < SHORTEST or len(set(bare)) < 3:
        return (
            f"A text needs {SHORTEST} characters, three of them different, or its mask would hit "
            "other words too. Give it with what stands beside it, as in password=abc123."
        )
    is_part = re.sub(rb"[0-9]", b"0", bare) in _STRUCTURE
    if is_part or re.fullmatch(rb'(?:[\s{}\[\]:,"]|null|true|false)+', bare):
        return "The text is part of every transcript's structure, which a mask would break."
    if _MARKER.fullmatch(line) or line.startswith(_OPENSSH_HEADER):
        return "That line is the same in every key. Give the whole key: ccarchive erase < FILE"
    return None
