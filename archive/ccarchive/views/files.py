"""Changed files, and one file's versions, for the terminal and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line, shorten, width
from ccarchive.recovery.files import patches
from ccarchive.recovery.files.history import ChangedFile
from ccarchive.recovery.files.versions import Version
from ccarchive.views import terminal
from ccarchive.views.terminal import paint

_STATUSES = {"same": "", "unknown": "", "gone": "gone", "differs": "differs"}
_SOURCES = {"recorded": "green", "replayed": "yellow", "unknown": "red"}
_SIGNS = {"+": "green", "-": "red", "\\": "dim"}


def listing(files: Sequence[ChangedFile]) -> Iterator[str]:
    rows = [
        [
            times.friendly(file.time),
            str(file.changes),
            str(file.sessions),
            _STATUSES[file.status],
            one_line(file.name),
        ]
        for file in files
    ]
    return terminal.table(["Changed", "Changes", "Sessions", "On disk", "File"], rows, (1, 2))


def history(
    name: str, versions: Sequence[Version], short: Callable[[str], str], columns: int, patch: bool
) -> Iterator[str]:
    """The versions that one request led to stand together under it."""
    yield paint(one_line(name), "bold") + paint(f"  {count(len(versions), 'version')}", "dim")
    rows = [_cells(version, short) for version in versions]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    heading = None
    for version, cells in zip(versions, rows, strict=True):
        if _heading(version) != heading:
            heading = _heading(version)
            yield ""
            yield from _heading_rows(version, columns)
        yield _row(version, cells, widths)
        if patch:
            yield from _patch(version)
            yield ""


def content(version: Version) -> list[str]:
    if version.state.content is None:
        return []
    return harmless(version.state.content.text).removesuffix("\n").split("\n")


def listing_data(file: ChangedFile) -> dict[str, object]:
    return {
        "path": file.path,
        "changes": file.changes,
        "sessions": file.sessions,
        "time": file.time,
        "status": file.status,
    }


def version_data(version: Version, patch: bool = False) -> dict[str, object]:
    data: dict[str, object] = {
        "path": version.path,
        "version": version.number,
        "session": version.session,
        "agent": version.agent,
        "line": version.line,
        "time": version.time,
        "tool": version.tool,
        "sha256": version.sha256,
        "source": version.source,
        "altered": version.altered,
        "added": version.added,
        "removed": version.removed,
        "request": version.request,
    }
    if patch:
        data["patch"] = "".join(f"{line}\n" for line in _patch_lines(version))
    return data


def caveat(version: Version) -> str:
    if version.altered:
        return "This version was altered: `ccarchive erase` masked a text in it with asterisks."
    if version.source == "replayed":
        return (
            "This version is replayed: edits were applied to an earlier one, so that a change "
            "made outside Claude Code in between may be missing."
        )
    return ""


def _heading(version: Version) -> tuple[bool, str, str]:
    return version.is_change, version.session, version.request


def _heading_rows(version: Version, columns: int) -> list[str]:
    if not version.is_change and version.number == 1:
        return [paint("As Claude first found it", "dim")]
    if not version.is_change:
        return [paint("As Claude found it later", "dim")]
    if not version.request:
        return [paint("No request is recorded", "dim")]
    request = shorten(f"> {version.request}", columns * 2 - 20)
    return [paint(row, "cyan") for row in terminal.paragraph(request, columns)]


def _cells(version: Version, short: Callable[[str], str]) -> list[str]:
    where = one_line(short(version.session))
    if version.agent:
        where += f"/{one_line(version.agent)[:7]}"
    return [
        str(version.number),
        times.friendly(version.time),
        version.tool,
        f"+{version.added}",
        f"-{version.removed}",
        f"{where}:{version.line}",
    ]


def _row(version: Version, cells: list[str], widths: list[int]) -> str:
    number, time, tool, added, removed, where = cells
    source = paint(version.source.ljust(8), _SOURCES[version.source])
    if version.altered:
        source = paint("masked".ljust(8), "yellow")
    parts = [
        paint(number.rjust(widths[0] + 2), "bold"),
        time.ljust(widths[1]),
        tool.ljust(widths[2]),
        paint(added.rjust(widths[3]), "green") + " " + paint(removed.ljust(widths[4]), "red"),
        source,
        paint(where, "dim"),
    ]
    return "  ".join(parts)


def _patch(version: Version) -> Iterator[str]:
    for line in map(harmless, _patch_lines(version)):
        if line.startswith("@@"):
            yield paint(line, "cyan")
        elif line[:1] in _SIGNS:
            yield paint(line, _SIGNS[line[0]])
        else:
            yield line


def _patch_lines(version: Version) -> Iterator[str]:
    for hunk in version.patch:
        old, new = patches.count([hunk], " ", "-"), patches.count([hunk], " ", "+")
        if hunk.old_start or hunk.new_start:
            yield f"@@ -{_range(hunk.old_start, old)} +{_range(hunk.new_start, new)} @@"
        else:
            yield "@@ somewhere in the file @@"
        yield from hunk.lines


def _range(start: int, lines: int) -> str:
    """A unified diff names an empty range by the line before it."""
    if not lines:
        return f"{max(start - 1, 0)},0"
    return f"{start},{lines}"
