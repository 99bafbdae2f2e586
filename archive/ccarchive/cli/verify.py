import click

from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.cli import output
from ccarchive.cli.output import note, say
from ccarchive.store.branches import DAMAGED, SESSIONS
from ccarchive.store.repository import Repository
from ccarchive.upkeep.verify import Damage, verify
from ccarchive.views.terminal import argument


@click.command("verify")
@output.json_option
def command(as_json: bool) -> None:
    """Check every stored byte, and repair what can be repaired.

    Exits 1 if damage remains.
    """
    report = verify(Repository(Home.find()), output.progress("Checking"))
    for remark in report.notes:
        note(remark)
    if as_json:
        found = {
            name: [d._asdict() for d in getattr(report, name)] for name in ("healed", "damaged")
        }
        output.show_json({"sessions": report.sessions, "snapshots": report.snapshots, **found})
    else:
        for state, listed in (("Healed", report.healed), ("DAMAGED", report.damaged)):
            for damage in listed:
                _describe(state, damage)
        checked = (
            f"Checked {count(report.snapshots, 'snapshot')} of {count(report.sessions, 'session')}"
        )
        say(f"{checked}: {'damage remains, as listed' if report.damaged else 'all sound'}.")
    if report.damaged:
        keys = " ".join(dict.fromkeys(argument(damage.key) for damage in report.damaged))
        note(
            "Everything not listed is usable. Copy the missing objects from a backup, or put the "
            "live transcript back, and verify again. Or give them up: "
            f"ccarchive forget --damaged {keys}"
        )
    raise SystemExit(int(bool(report.damaged)))


def _describe(state: str, damage: Damage) -> None:
    say(
        f"{state}: "
        f"{'session' if damage.kind in (SESSIONS, DAMAGED) else damage.kind + ' of'} "
        f"{damage.key}: {damage.cause}"
    )
    for snapshot in damage.snapshots:
        say(f"  snapshot {snapshot}")
    if not damage.snapshots and damage.kind == SESSIONS:
        say("  that snapshot, and all before it")
