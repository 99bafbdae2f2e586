"""Whose words they are: what the user said, among all that is written in the user's role."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.transcript.lines import Json, blocks, items, mapping, string
from ccarchive.transcript.wrappers import own_words

_REFUSALS = ("The user doesn't want to", "The user has rejected", "The user rejected")


class Words(NamedTuple):
    route: str  # prompt, queued, feedback or answer
    text: str
    question: str = ""


def said(data: Json) -> tuple[Words, ...]:
    """The user's own words in a record. Every command gets them from here."""
    if not is_from_user(data):
        return ()
    if data.get("type") == "attachment":
        prompt = prompt_text(mapping(data.get("attachment")).get("prompt"))
        found = [Words("queued", own_words(prompt))]
    else:
        content = blocks(data)
        found = [Words("feedback", _feedback(block)) for block in content if block.get("is_error")]
        found.append(Words("prompt", _prompt(content)))
        found += _answers(mapping(data.get("toolUseResult")))
    return tuple(words for words in found if words.text)


def is_from_user(data: Json) -> bool:
    """Whether the fields of a record allow that the user wrote it. Its text may still deny it."""
    if data.get("isCompactSummary") or data.get("isSidechain") or data.get("planContent"):
        return False
    message = data
    if data.get("type") == "attachment":
        message = mapping(data.get("attachment"))
        if message.get("type") != "queued_command":
            return False
        if message.get("commandMode", "prompt") != "prompt":
            return False
    elif data.get("type") != "user":
        return False
    origin = mapping(message.get("origin")).get("kind", "human")
    if origin == "channel":
        return True  # marked as meta, though the user typed it in a chat
    return origin == "human" and not data.get("isMeta") and not message.get("isMeta")


def approved_plan(data: Json) -> str:
    result = mapping(data.get("toolUseResult"))
    if result.get("isAgent") or data.get("isSidechain"):
        return ""
    return string(result.get("plan")) or string(data.get("planContent"))


def prompt_text(prompt: object) -> str:
    return string(prompt) or "\n".join(string(mapping(b).get("text")) for b in items(prompt))


def is_refusal(output: str) -> bool:
    return output.startswith(_REFUSALS)


def _prompt(content: list[Json]) -> str:
    texts = [own_words(string(b.get("text"))) for b in content if b.get("type") == "text"]
    return "\n".join(filter(None, texts))


def _answers(result: Json) -> list[Words]:
    """The choices made in Claude Code's question dialog."""
    found = []
    for question, answer in mapping(result.get("answers")).items():
        chosen = string(answer) or ", ".join(map(string, items(answer)))
        note = string(mapping(mapping(result.get("annotations")).get(question)).get("notes"))
        if note and note != chosen:
            chosen = f"{chosen}. {note}"
        found.append(Words("answer", chosen, string(question)))
    return found


def _feedback(block: Json) -> str:
    output = prompt_text(block.get("content"))
    # A command's output may quote the phrase; only Claude Code's refusal opens this way.
    if not is_refusal(output):
        return ""
    feedback = output.partition("the user said:")[2]
    return own_words(feedback.partition("\n\nNote: The user's next message")[0])
