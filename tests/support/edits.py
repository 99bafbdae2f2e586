"""Writes the records of file tools as Claude Code does."""

import difflib
import json
import re


def hunks(before, after):
    """With leading tabs as spaces, as they are recorded."""
    old, new = (
        re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text).splitlines()
        for text in (before, after)
    )
    found = []
    for line in list(difflib.unified_diff(old, new, lineterm=""))[2:]:
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            found.append({"oldStart": int(header[1]), "newStart": int(header[2]), "lines": []})
        else:
            found[-1]["lines"].append(line)
    return found


def write(session, name, content, before=None, **options):
    path = str(session.cwd / name)
    details = {"type": "create", "filePath": path, "content": content, "structuredPatch": []}
    if before is not None:
        details |= {"type": "update", "originalFile": before}
    return session.tool(
        "Write", {"file_path": path, "content": content}, details=details, **options
    )


def edit(session, name, before, old, new, original=True, after=None, **options):
    """`after` is what Claude Code really wrote, where that is not the plain replacement."""
    path = str(session.cwd / name)
    details = {
        "filePath": path,
        "oldString": old,
        "newString": new,
        "originalFile": before if original else None,
        "structuredPatch": hunks(before, after or before.replace(old, new, 1)),
        "replaceAll": False,
    }
    given = {"file_path": path, "old_string": old, "new_string": new}
    return session.tool("Edit", given, details=details, **options)


def read(session, name, content, first=1, count=None):
    path, lines = str(session.cwd / name), content.split("\n")
    shown = lines[first - 1 :][:count]
    file = {"filePath": path, "content": "\n".join(shown), "startLine": first}
    file |= {"numLines": len(shown), "totalLines": len(lines)}
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(shown, first))
    return session.tool(
        "Read", {"file_path": path}, numbered, details={"type": "text", "file": file}
    )


def backup(machine, session, name, content: bytes, version=1):
    stored = f"{name.replace('/', '-')}@v{version}"
    path = machine.config / "file-history" / session.id / stored
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    time = session.time.replace(microsecond=999_000).isoformat()
    entry = {"backupFileName": stored, "version": version, "backupTime": time}
    row = {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": {name: entry}}}
    session.raw(json.dumps(row).encode() + b"\n")
