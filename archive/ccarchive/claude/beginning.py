"""What the two ends of a transcript say about where it ran, and which sessions it comes from."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.long_paths import reachable
from ccarchive.claude import slugs

_FIRST_PEEK, _PEEK = 1 << 14, 1 << 16
_OVERLAP = 4096
_LONGEST_LINE = 32 << 20
_VALUE = re.compile(rb' ?"((?:[^"\\\n]{1,2000}+|\\.){1,500}+)"')
# What names a shared file, and how the name of that file ends.
_SHARED = (
    (rb'"slug": ?"([^"\\]{1,200})"', ".md"),
    (rb'plans(?:/|\\\\)([^"/\\\s]{1,200})\.md', ".md"),
    (rb'"teamName": ?"([^"\\]{1,200})"', "/"),
)
_CONTROL = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]"


class Beginning(NamedTuple):
    launch: str = ""
    first_uuid: str = ""
    session: str = ""  # as the records have it, which need not be the file's name
    forked_from: str = ""  # in a fork by the Agent SDK, the first message's uuid in the original
    main_checkout: str = ""  # where a session that runs in a worktree was started
    time: str = ""  # of its first record

    def parent(self, session: str) -> str:
        """Older versions of Claude Code file a subagent as a session of its own, and every
        version files so a transcript that it sets aside."""
        if session.startswith("agent-"):
            return self.session
        return session.rpartition(".orphaned-")[0]

    def marks(self, session: str) -> list[str]:
        """What a session shares with its forks and copies, and the id of its parent."""
        return [mark for mark in (self.first_uuid, self.forked_from, self.parent(session)) if mark]


def beginning(transcript: str) -> Beginning:
    with system.open_regular(reachable(transcript)) as file:
        found = _from_head(file)
        name = slugs.of_transcript(transcript)
        if not found.launch or slugs.names(name, found.launch):
            return found
        file.seek(0)
        head = file.read(_PEEK)
        file.seek(max(os.fstat(file.fileno()).st_size - _PEEK, 0))
        ends = head + file.read(_PEEK)
    # A copy that was resumed in another folder still opens with the old one.
    for folder in dict.fromkeys(_values("cwd", ends)):
        if slugs.names(name, folder):
            return found._replace(launch=folder)
    return found


def shared_names(transcript: str) -> set[str]:
    """The plans and task lists that a transcript names, as `side_files` takes them."""
    names: set[str] = set()
    with system.open_regular(reachable(transcript)) as file:
        block = b""
        while more := file.read(1 << 20):
            block = block[-_OVERLAP:] + more
            for expression, ending in _SHARED:
                for name in set(re.findall(expression, block)):
                    names.add(name.decode(errors="replace") + ending)
    return names


def _from_head(file: BufferedReader) -> Beginning:
    found = Beginning()
    block = b""
    while not found.launch:
        more = file.read1(_FIRST_PEEK)
        if not more:
            break
        block = block[-_OVERLAP:] + more
        found = Beginning(
            launch=_first("cwd", block),
            first_uuid=found.first_uuid or _first("uuid", block),
            session=found.session or _first("sessionId", block),
            main_checkout=found.main_checkout or _first("originalCwd", block),
            time=found.time or _first("timestamp", block),
        )
    # `forkedFrom` closes its record, which can go on past this block.
    if b"\n" not in block.partition(b'"cwd":')[2]:
        block += file.readline(_LONGEST_LINE)
    _, is_fork, rest = block.partition(b'"forkedFrom":')
    if is_fork:
        return found._replace(forked_from=_first("messageUuid", rest[:_OVERLAP]))
    return found


def _first(key: str, block: bytes) -> str:
    return next(_values(key, block), "")


def _values(key: str, block: bytes) -> Iterator[str]:
    name = f'"{key}":'.encode()
    position = block.find(name)
    while position >= 0:
        match = _VALUE.match(block, position + len(name))
        position = block.find(name, position + 1)
        if match is None:
            continue
        with suppress(ValueError):
            value = match[1].decode()
            if "\\" in value:
                value = json.loads(f'"{value}"')
            if value.isprintable() or not re.search(_CONTROL, value):
                yield value
