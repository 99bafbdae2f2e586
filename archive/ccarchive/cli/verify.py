import click

from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.cli import output
from ccarchive.cli.output import note, say
from ccarchive.upkeep.verify import Damage, Report, is_of_a_session, verify
from ccarchive.views.terminal import argument


@click.command("verify")
@output.json_option
def command(as_json: bool) -> None:
    """Check every stored byte, and repair what can be repaired.

    Repairs come from the sync remote and from Claude Code's own files. Exits 1 if damage remains.
    """
    report = verify(Home.find(), output.progress("Checking"))
    for remark in report.notes:
        note(remark)
    if as_json:
        output.show_json(
            {
                "sessions": report.sessions,
                "snapshots": report.snapshots,
                "healed": [damage._asdict() for damage in report.healed],
                "damaged": [damage._asdict() for damage in report.damaged],
            }
        )
    else:
        _show(report)
    if report.damaged:
        keys = " ".join(dict.fromkeys(argument(damage.key) for damage in report.damaged))
        note(
            "Everything not listed is usable. Copy the missing objects from a backup, or put the "
            "live transcript back, and verify again. Or give them up: "
            f"ccarchive forget --damaged {keys}"
        )
        raise SystemExit(1)


def _show(report: Report) -> None:
    for damage in report.healed:
        _describe("Healed", damage)
    for damage in report.damaged:
        _describe("DAMAGED", damage)
        if is_of_a_session(damage) and not damage.snapshots:
            say("  that snapshot, and all before it")
    checked = (
        f"Checked {count(report.snapshots, 'snapshot')} of {count(report.sessions, 'session')}"
    )
    if report.damaged:
        say(f"{checked}: damage remains, as listed.")
    else:
        say(f"{checked}: all sound.")


def _describe(state: str, damage: Damage) -> None:
    what = f"{damage.kind} of"
    if is_of_a_session(damage):
        what = "session"
    say(f"{state}: {what} {damage.key}: {damage.cause}")
    for snapshot in damage.snapshots:
        say(f"  snapshot {snapshot}")
