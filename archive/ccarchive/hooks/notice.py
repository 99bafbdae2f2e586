"""What the user is told after a compaction."""

from __future__ import annotations

from ccarchive.base.errors import explain
from ccarchive.claude import folders
from ccarchive.hooks import saving
from ccarchive.hooks.call import Call

# With Claude Code's own prefix, this just fits one line of 80 columns.
NOTICE = "Archived. See what was removed: ccarchive diff"
_KEPT_OUT = ("excluded", "forgotten")


def report_compaction(call: Call) -> None:
    """The notice says what capture did, and not what it should have done."""
    payload = call.payload
    reason = "The transcript is empty."
    try:
        if not folders.locate(payload.session, payload.transcript) and _is_kept_out(call):
            return
        status = saving.save_unless_done(call)
    except Exception as error:  # whatever it is, the user must hear of it now
        status, reason = "failed", explain(error)
    if status in saving.ARCHIVED:
        call.for_user.append(NOTICE)
    elif status == "postponed":
        call.tell("the archive is busy, so this compaction is being archived in the background.")
    elif status not in _KEPT_OUT:
        call.tell(f"this compaction was not archived. {reason} See `ccarchive doctor`.")


def _is_kept_out(call: Call) -> bool:
    # Late: needed only where the transcript is missing, and 8 ms of every other compaction.
    from ccarchive.sessions.rules.places import Place
    from ccarchive.sessions.rules.policy import Policy

    place = Place(call.payload.session, call.project, call.payload.transcript)
    return Policy(call.home, call.config).verdict(place).keeps_out
