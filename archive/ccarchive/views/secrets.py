"""The list of likely secrets, and the preview of an erasure."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ccarchive.base import times
from ccarchive.base.text import count, one_line
from ccarchive.upkeep.erase import Plan
from ccarchive.upkeep.secrets import Secret, Survey
from ccarchive.views import terminal

_MOST_SESSIONS = 20
REVOKE = (
    "Revoke the key or change the password. Erasing does not make it safe: "
    "it was sent to the model's provider, and backups may hold it."
)

Shortener = Callable[[str], str]


def listing(survey: Survey, short: Shortener, columns: int) -> Iterator[str]:
    if survey.secrets:
        rows = [[s.id, s.kind, one_line(s.masked), _where(s, short)] for s in survey.secrets]
        yield from terminal.table(["ID", "KIND", "VALUE", "SESSION:LINE"], rows, (), columns)
        yield ""
        yield f"{count(len(survey.secrets), 'likely secret')}. Revoke those that are real."
        yield f"To see where one stands: {_show_command(survey.secrets[0], short)}"
        yield "To remove some from the archive: ccarchive erase ID…"
    else:
        yield "No likely secret was found. No detector finds them all."
    if survey.erased:
        earlier = [f"{name} ({times.dated(time)})" for name, time in survey.erased.items()]
        yield from terminal.paragraph(f"Already erased: {', '.join(earlier)}", columns)


def as_json(survey: Survey) -> dict[str, object]:
    return {
        "secrets": [_secret_json(secret) for secret in survey.secrets],
        "erased": [{"id": name, "time": time} for name, time in survey.erased.items()],
        "damaged": survey.damaged,
    }


def preview(plan: Plan, short: Shortener, live: bool) -> Iterator[str]:
    if plan.places or plan.own_files:
        yield "To be replaced with asterisks, for good:"
        for (kind, key), number in list(plan.places.items())[:_MOST_SESSIONS]:
            yield f"  {_holder(kind, key, short)}: {count(number, 'place')}"
        if len(plan.places) > _MOST_SESSIONS:
            yield f"  and {len(plan.places) - _MOST_SESSIONS:,} more"
        yield from _indented(plan.own_files)
    else:
        yield "The archive does not hold the text. It will be masked in all that is archived later."
    if plan.records:
        yield from _records(plan.records, live)
    if plan.settings:
        yield "Claude Code's settings or environment hold it too. These are never changed:"
        yield from _indented(plan.settings)
    if plan.unreadable:
        yield "These could not be read, and may hold it:"
        yield from _indented(plan.unreadable)
    if plan.damaged:
        yield "These sessions are damaged, and will keep it until `ccarchive verify` repairs them:"
        yield from _indented([short(session) for session in plan.damaged])
    if plan.is_synced:
        yield (
            "The remote and your other machines lose it at their next sync. "
            "A git host may keep the encrypted data for a time, and in its backups."
        )
    yield REVOKE


def _records(paths: list[str], live: bool) -> Iterator[str]:
    if live:
        yield "To be masked in Claude Code's own files as well:"
    else:
        yield "Claude Code's own files will still hold it, unless you add --live:"
    yield from _indented(paths)
    if live and any("file-history" in path for path in paths):
        yield "After that, /rewind puts asterisks in its place in the files that it restores."


def _indented(rows: list[str]) -> list[str]:
    return [f"  {one_line(row)}" for row in rows]


def _holder(kind: str, key: str, short: Shortener) -> str:
    if key.startswith("project."):
        return "a project's pins"
    if kind in ("pins", "handoffs"):
        return f"the {kind} of session {short(key)}"
    return f"session {short(key)}"


def _where(secret: Secret, short: Shortener) -> str:
    first = secret.places[0]
    where = f"{short(first.session)} {first.file}"
    if first.file == "transcript":
        where = f"{short(first.session)}:{first.line}"
    elif first.file == "pins":
        where = "a pin"
    others = [short(place.session) for place in secret.places[1:]]
    if len(others) > 1:
        others = [f"{len(others):,} more"]
    return one_line(" and ".join([where, *others]))


def _show_command(secret: Secret, short: Shortener) -> str:
    place = secret.places[0]
    if place.file in ("pins", "handoffs"):
        return "ccarchive show SESSION --line LINE --redact"
    words = ["ccarchive", "show", terminal.argument(short(place.session))]
    if place.file != "transcript":
        words += ["--file", terminal.argument(place.file)]
    return " ".join([*words, "--line", str(place.line), "--redact"])


def _secret_json(secret: Secret) -> dict[str, object]:
    return {
        "id": secret.id,
        "kind": secret.kind,
        "masked": secret.masked,
        "sessions": [{"id": p.session, "file": p.file, "line": p.line} for p in secret.places],
    }
