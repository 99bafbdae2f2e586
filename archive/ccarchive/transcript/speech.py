"""Tell what the user really said from what the client writes in the user's role."""

from __future__ import annotations

import re

from ccarchive.transcript.lines import Json, blocks, items, mapping, string

_CLIENT_TAGS = (
    r"system-reminder|[a-z]+-notification|teammate-message|tool_use_error|persisted-output"
    r"|ide_[a-z_]+|local-command-[a-z]+|bash-[a-z]+|command-[a-z]+|[a-z-]+-hook"
)
_CLIENT_OPENINGS = (
    "[Request interrupted by user",
    "Stop hook feedback:",
    "SubagentStop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Tool loaded.",
)
_REFUSALS = ("The user doesn't want to", "The user has rejected", "The user rejected")
# These take settings or names as arguments, which are not said to the model.
_CLIENT_COMMANDS = (
    "add-dir agents cd clear color compact config copy effort exit export fast hooks login mcp "
    "memory model output-style permissions plugin rename resume status theme"
)


def typed_words(data: Json) -> list[tuple[str, str]]:
    """(route, text) for each thing in a record that the user typed."""
    if data.get("isMeta") or data.get("isCompactSummary") or data.get("isSidechain"):
        return []
    attachment = mapping(data.get("attachment"))
    if mapping((attachment or data).get("origin")).get("kind", "human") != "human":
        return []
    if attachment.get("type") == "queued_command":
        spoken = attachment.get("commandMode", "prompt") == "prompt"
        found = [("queued", own_words(prompt_text(attachment.get("prompt"))))] if spoken else []
    elif data.get("type") == "user" and not data.get("planContent"):
        content = blocks(data)
        texts = [own_words(string(b.get("text"))) for b in content if b.get("type") == "text"]
        found = [("feedback", _feedback(block)) for block in content if block.get("is_error")]
        found.append(("prompt", "\n".join(filter(None, texts))))
    else:
        found = []
    return [(route, words) for route, words in found if words]


def answers(data: Json) -> list[tuple[str, str]]:
    """(question, answer) for each choice made in the client's question dialog."""
    result = mapping(data.get("toolUseResult"))
    found = []
    for question, answer in mapping(result.get("answers")).items():
        note = string(mapping(mapping(result.get("annotations")).get(question)).get("notes"))
        chosen = string(answer) or ", ".join(map(string, items(answer)))
        found.append((string(question), f"{chosen}. {note}" if note and note != chosen else chosen))
    return [(question, answer) for question, answer in found if answer]


def approved_plan(data: Json) -> str:
    result = mapping(data.get("toolUseResult"))
    if result.get("isAgent") or data.get("isSidechain"):
        return ""
    return string(result.get("plan")) or string(data.get("planContent"))


def prompt_text(prompt: object) -> str:
    return string(prompt) or "\n".join(string(mapping(b).get("text")) for b in items(prompt))


def own_words(text: str) -> str:
    """A prompt without what the client wrapped around it."""
    text = text.strip()
    if text.startswith(_CLIENT_OPENINGS):
        return ""
    if text.startswith("<command-"):
        name, arguments = _inside("command-name", text), _inside("command-args", text)
        is_said = arguments and name.lstrip("/") not in _CLIENT_COMMANDS.split()
        return f"{name} {arguments}".strip() if is_said else ""
    if text.startswith("/") and text[1:].split(" ", 1)[0] in _CLIENT_COMMANDS.split():
        return ""
    if re.match("<[a-z]+-notification>", text):
        return ""  # the client's own advice follows the closing tag
    return _without_client_tags(text) if "<" in text else text


def _without_client_tags(text: str) -> str:
    opening = re.compile(rf"<({_CLIENT_TAGS})(?: [^<>]{{0,200}})?>")
    kept, position = [], 0
    while match := opening.search(text, position):
        end = text.find(f"</{match[1]}>", match.end())
        if end < 0:
            if match.start() == 0:
                return ""
            break
        kept.append(text[position : match.start()])
        position = end + len(match[1]) + 3
    return "".join([*kept, text[position:]]).strip()


def pasted(text: str) -> str:
    pastes = re.findall(r"(?s)<pasted_content[^<>]*>(.*?)</pasted_content", text)
    return "\n".join(paste.strip() for paste in pastes)


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def is_refusal(output: str) -> bool:
    return output.startswith(_REFUSALS)


def _feedback(block: Json) -> str:
    output = prompt_text(block.get("content"))
    # A command's output may quote the phrase; only the client's refusal opens this way.
    if not is_refusal(output):
        return ""
    said = output.partition("the user said:")[2]
    return own_words(said.partition("\n\nNote: The user's next message")[0])
