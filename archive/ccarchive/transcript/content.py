"""The content of a message or an attachment, as text and images."""

from __future__ import annotations

import json
from typing import NamedTuple

from ccarchive.transcript.lines import Json, items, mapping, string

_MAX_BLOCK_DEPTH = 12
_MAX_JSON_DEPTH = 96
# Older versions do not record an attachment as rendered; these fields hold what they sent.
_ATTACHMENT_FIELDS = {
    "agent_listing_delta": ["addedLines"],
    "compact_file_reference": ["filename"],
    "deferred_tools_delta": ["addedLines"],
    "edited_text_file": ["filename", "snippet"],
    "file": ["filename", "content"],
    "hook_additional_context": ["content"],
    "instructions": ["files"],
    "invoked_skills": ["skills"],
    "mcp_instructions_delta": ["addedBlocks"],
    "nested_memory": ["content"],
    "plan_file_reference": ["planContent"],
    "queued_command": ["prompt"],
    "skill_listing": ["content"],
    "task_reminder": ["content"],
}


class Image(NamedTuple):
    media_type: str
    data: str  # base64


def images_in(content: object) -> tuple[Image, ...]:
    found = []
    for block in map(mapping, items(content)):
        if block.get("type") == "image":
            source = mapping(block.get("source"))
            found.append(Image(string(source.get("media_type")), string(source.get("data"))))
    return tuple(found)


def attachment_text(data: Json) -> str:
    if "rendered" in data:
        parts = map(mapping, items(data["rendered"]))
        return "\n".join(_content_text(part.get("content"), 0) for part in parts)
    attachment = mapping(data.get("attachment"))
    fields = _ATTACHMENT_FIELDS.get(string(attachment.get("type")), [])
    return "\n".join(flat(attachment[name]) for name in fields if attachment.get(name))


def block_text(block: Json, depth: int = 0) -> str:
    kind = string(block.get("type"))
    if kind in ("text", "thinking"):
        return string(block.get(kind))
    if kind in ("tool_use", "server_tool_use"):
        return f"{string(block.get('name'))}\n{flat(block.get('input'))}".rstrip()
    if kind.endswith("tool_result") and depth < _MAX_BLOCK_DEPTH:
        return _content_text(block.get("content"), depth + 1)
    return f"[{kind} {string(block.get('tool_name'))}".rstrip() + "]"


def flat(value: object, depth: int = 0) -> str:
    """JSON as readable lines, with strings as they were written rather than escaped."""
    if isinstance(value, str) or value is None:
        return string(value)
    if depth > _MAX_JSON_DEPTH:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return "\n".join([f"{string(k)}: {flat(v, depth + 1)}" for k, v in value.items()])
    if isinstance(value, list):
        return "\n".join([flat(item, depth + 1) for item in value])
    return json.dumps(value)


def _content_text(content: object, depth: int) -> str:
    if isinstance(content, list):
        return "\n".join([block_text(mapping(block), depth) for block in content])
    return flat(content)
