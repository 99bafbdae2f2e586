"""What a session is called: its name, or else the first request that says what it is about."""

from __future__ import annotations

import re
from collections import deque

from ccarchive.base.text import shorten, width
from ccarchive.transcript import speech
from ccarchive.transcript.lines import Json, string

_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_RANKS = ["prompt", "summary", "ai-title", "custom-title"]
_SHORT_LINE = 2048
_UUID = b'"uuid":'
_RECENT_RECORDS = 2000
_LEAD_IN = (
    r"(?i)(?:\[Image #\d+\]\s*|(?:hey|hi|hello)(?: claude)?[,.!]\s+|ok(?:ay)?,?\s+"
    r"|(?:can|could|would) you\s+|please,?\s+)+(?=\w)"
)
# Words that steer any session, and so tell none from another.
_STEERING_WORDS = """
    a about again ahead all also an and any are at be begin branch but can carry change changes
    check claude commit committed continue could did do done everything file first fix fixes for
    from get go good great handoff have hello help here hey hi how i if in is it item its just keep
    left let lets ll look md me merge morning my need next no now of off ok okay on one open our
    pick pickup please pr proceed pull push read ready rest resume run s see should start status
    step task tasks thank thanks that the them then there these things this to try up us was we
    were what where will with work working would yeah yes you your
"""
_STEERING = frozenset(_STEERING_WORDS.split())


class Title:
    """Fed the lines of a transcript, from its top or from where `text` was found."""

    def __init__(self, source: str, text: str, from_prompts: bool) -> None:
        self.source, self.text = source, text
        self._from_prompts = from_prompts
        self._from_top = not text
        self._vague = source == "prompt" and is_vague(text)
        # A summary names the record that it leads up to, which may lie in another session.
        self._recent: deque[bytes] = deque(maxlen=_RECENT_RECORDS)
        self._summaries: dict[bytes, str] = {}

    def wants(self, line: bytes) -> bool:
        """Whether the line is worth parsing for `read`. Every line must pass through here."""
        at = line.rfind(_UUID)
        if at >= 0:
            self._recent.append(line[at : at + 48])
            if self._summaries:
                self._take_summary_up_to(_uuid_in(self._recent[-1]))
        elif len(line) < _SHORT_LINE and (b'-title"' in line or b'"summary"' in line):
            return True
        if not (self._vague and self._from_prompts):
            return False
        if b'"tool_result"' in line:
            return b'"plan"' in line
        return b'"user"' in line

    def read(self, data: Json) -> None:
        source = string(data.get("type"))
        if source == "summary":
            self._read_summary(string(data.get("summary")), string(data.get("leafUuid")).encode())
        elif source in _FIELDS:
            self._name(source, string(data.get(_FIELDS[source])))
        elif self._vague:
            self._read_request(data)

    def _read_summary(self, text: str, leaf: bytes) -> None:
        if text.startswith("API Error"):
            return
        if not leaf or not self._from_top or leaf in map(_uuid_in, reversed(self._recent)):
            self._name("summary", text)
        else:
            self._summaries[leaf] = text

    def _take_summary_up_to(self, uuid: bytes) -> None:
        self._name("summary", self._summaries.pop(uuid, ""))

    def _name(self, source: str, text: str) -> None:
        if text and _RANKS.index(source) >= _RANKS.index(self.source):
            self.source, self.text, self._vague = source, _cut(text), False

    def _read_request(self, data: Json) -> None:
        prompts = [words.text for words in speech.said(data) if words.route == "prompt"]
        request = _cut(heading(speech.approved_plan(data)) or _without_lead_in(" ".join(prompts)))
        # A later request must say clearly more than the first to take its place.
        if request and (not self.text or substance(request) >= 3):
            self.text, self._vague = request, is_vague(request)


def _uuid_in(field: bytes) -> bytes:
    return field.removeprefix(_UUID).lstrip(b' "').partition(b'"')[0]


def heading(plan: str) -> str:
    first_line = plan.strip().partition("\n")[0]
    return first_line.strip("# ").removeprefix("Plan: ")


def _without_lead_in(prompt: str) -> str:
    """A listing shows some 25 characters, which a greeting would use up."""
    if lead_in := re.match(_LEAD_IN, prompt[:200]):
        return prompt[lead_in.end() :]
    return prompt


def is_vague(text: str) -> bool:
    return substance(text) < 2


def substance(text: str) -> int:
    """How many words name a subject. In scripts without spaces, four characters count as one."""
    words = set(re.findall(r"\w+", text.lower())) - _STEERING
    return sum(max((width(word) - len(word)) // 4, 1) for word in words)


def _cut(text: str) -> str:
    """Cut between words: half a secret is one that no detector would mask."""
    title = shorten(text, 120)
    if title.endswith("…"):
        return re.sub(r"(?a)[\w+=-]+…$", "…", title)
    return title
