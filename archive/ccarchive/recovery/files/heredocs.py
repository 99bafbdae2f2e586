"""The files that a shell command plainly writes whole, from here-documents."""

from __future__ import annotations

import re

from ccarchive.recovery.files.places import absolute

# A path that the shell takes as it is: nothing in it is expanded.
_PATH = r"""(?:'[^'\n]+'|"[^"$`\\\n]+"|[^\s'"$`\\<>|&;(){}*?\[\]~#-][^\s'"$`\\<>|&;(){}*?\[\]]*)"""
_MARKER = r"""<<(?P<dash>-?) *(?P<quote>['"\\]?)(?P<end>\w+)['"]?"""
_WRITERS = (
    rf"cat *> *(?P<path>{_PATH}) +{_MARKER}",
    rf"cat *{_MARKER} *> *(?P<path>{_PATH})",
    rf"tee +(?P<path>{_PATH}) +(?:> */dev/null +)?{_MARKER}(?: *> */dev/null)?",
)
# After one of these, it is no longer plain whether a line runs, or in which folder.
_NOT_PLAIN = (
    r"<<|\\$|[{(|&]\s*$"
    r"|(?:^|[;&|(])\s*(?:cd|pushd|popd|if|for|while|until|case|function|exit|return|exec)\b"
)


def written_by(command: str, folder: str) -> dict[str, str]:
    """The content of each file, by its absolute path."""
    written = {}
    lines = command.split("\n")
    while lines:
        *steps, last = [step.strip() for step in lines.pop(0).split("&&")]
        for step in steps:
            folder = _folder_after(step, folder)
        writer = _writer(last)
        if not writer:
            folder = _folder_after(last, folder)
        if not folder:
            break
        if not writer:
            continue
        body = _take_body(lines, writer)
        if body is None:
            break
        path = absolute(writer["path"].strip("'\""), folder)
        if not path.startswith("/dev/"):
            written[path] = body
    return written


def _writer(step: str) -> re.Match[str] | None:
    for pattern in _WRITERS:
        if found := re.fullmatch(pattern, step):
            return found
    return None


def _folder_after(step: str, folder: str) -> str:
    """Empty once it cannot be told."""
    if not folder or step.startswith("#"):
        return folder
    if moved := re.fullmatch(rf"cd +({_PATH})", step):
        return absolute(moved[1].strip("'\""), folder)
    if re.search(_NOT_PLAIN, step) or step.count("'") % 2 or step.count('"') % 2:
        return ""
    return folder


def _take_body(lines: list[str], writer: re.Match[str]) -> str | None:
    """None if it has no end, or if the shell would expand something in it."""
    body = ""
    while lines:
        line = lines.pop(0)
        if writer["dash"]:
            line = line.lstrip("\t")
        if line == writer["end"]:
            return body
        if not writer["quote"] and re.search(r"[$`\\]", line):
            return None
        body += f"{line}\n"
    return None
