"""The text that Claude Code, and programs built on it, put around or in place of a prompt."""

from __future__ import annotations

import re

# Only tags that are really written: a user may well talk of their own <toast-notification>.
_CLIENT_TAGS = (
    "system-reminder|system[_-]instructions?|tool_use_error|persisted-output|ide_[a-z_]+"
    "|local-command-(?:caveat|stdout|stderr)|bash-(?:input|stdout|stderr)"
    "|command-(?:name|message|args|contents)|(?:user-prompt-submit|session-start|post-tool-use)-hook"
)
_MESSAGE_TAGS = "(?:task|bash|agent)-notification|(?:teammate|cross-session|agent)-message"
_NOT_SAID = rf"<({_CLIENT_TAGS}|{_MESSAGE_TAGS}|pasted_content)(?: [^<>]{{0,1000}})?>"
_PASTE = r"<(pasted_content)(?: [^<>]{0,1000})?>"
_CARRIER = r'<(channel(?= source=")|scheduled-task(?= name="))[^<>]{0,1000}>'
_CLIENT_OPENINGS = (
    "[Request interrupted by user",
    "Another Claude session sent a message",
    "Caveat: The messages below were generated",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "SubagentStop hook feedback:",
    "TaskCompleted hook feedback:",
    "TeammateIdle hook feedback:",
    "This session is being continued from a previous conversation",
    "Tool loaded.",
)
_SCHEDULER_OPENING = "This is an automated run of a scheduled task"
# These take settings or names as arguments, which are not said to the model.
_CLIENT_COMMANDS = (
    "add-dir agents autocompact cd clear color compact config copy effort exit export fast hooks "
    "login mcp memory model output-style permissions plugin rename resume rewind status theme"
)


def own_words(text: str) -> str:
    """A prompt without what was wrapped around it or pasted into it."""
    text = text.strip()
    if text.startswith(_CLIENT_OPENINGS) or _is_job(text):
        return ""
    if text.startswith("/") and _is_client_command(text.split(maxsplit=1)[0]):
        return ""
    if "<" not in text:
        return text
    if re.match(f"<(?:{_MESSAGE_TAGS})[ >]", text) and re.search(f"</(?:{_MESSAGE_TAGS})>", text):
        return ""  # what follows the closing tag is Claude Code's advice on the message
    if text.startswith(("<command-name>", "<command-message>")):
        text = _command(text)
    outside, _ = _take_out(_NOT_SAID, text)
    return _unwrapped(outside.strip())


def pasted(text: str) -> str:
    if "<pasted_content" not in text:
        return ""
    _, pastes = _take_out(_PASTE, text)
    return "\n".join(paste.strip() for paste in pastes)


def _is_job(text: str) -> bool:
    return text.startswith('{"task_id":') and text.endswith("}")


def _is_client_command(name: str) -> bool:
    return name.removeprefix("/") in _CLIENT_COMMANDS.split()


def _command(text: str) -> str:
    name, arguments = _inside("command-name", text), _inside("command-args", text)
    if not arguments or _is_client_command(name):
        return ""
    return f"{name} {arguments}"


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _unwrapped(text: str) -> str:
    """A chat channel and the scheduler carry words that the user wrote elsewhere."""
    if not re.match(_CARRIER, text):
        return text
    outside, carried = _take_out(_CARRIER, text)
    words = "\n".join(part.strip() for part in [*carried, outside])
    if words.startswith(_SCHEDULER_OPENING):
        words = words.partition("\n\n")[2]
    return words.strip()


def _take_out(opening_tag: str, text: str) -> tuple[str, list[str]]:
    """The text outside the elements that open with `opening_tag`, and the text of each."""
    outside, inside, unclosed = [], [], set()
    position = 0
    for opening in re.finditer(opening_tag, text):
        name = opening[1]
        if opening.start() < position or name in unclosed:
            continue
        closing = _closing_tag(opening)
        if closing is None:
            unclosed.add(name)  # the tag is being talked about, not used
            continue
        outside.append(text[position : opening.start()])
        inside.append(text[opening.end() : closing.start()])
        position = closing.end()
    outside.append(text[position:])
    return "".join(outside), inside


def _closing_tag(opening: re.Match[str]) -> re.Match[str] | None:
    """A paste's closing tag repeats its id, so that the paste can hold the tags of another."""
    tag = f"</{opening[1]}>"
    if opening[1] == "pasted_content":
        with_id = "</" + opening[0].removeprefix("<")
        if with_id in opening.string:
            tag = with_id
    return re.compile(re.escape(tag)).search(opening.string, opening.end())
