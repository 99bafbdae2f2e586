"""SessionStart: the one hook whose message the user sees and whose context the model gets."""

from __future__ import annotations

from ccarchive.base import health, times
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.claude import folders
from ccarchive.hooks import giving_back, importing, saving
from ccarchive.hooks.call import Call
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.store import branches

# With Claude Code's own prefix, this just fits one line of 80 columns.
NOTICE = "Archived. See what was removed: ccarchive diff"


def session_start(call: Call) -> None:
    if call.payload.agent:
        return
    speaks = call.speaks()
    steps = []
    if call.payload.source == "compact":
        if speaks:
            steps = [_report_compaction, giving_back.after_compaction]
    else:
        steps = [importing.at_start]  # first, as it races the cleanup
        if speaks:
            steps += [_report_trouble, _report_sync, giving_back.at_start]
    for step in steps:
        with call.recording_failure():
            step(call)


def _report_compaction(call: Call) -> None:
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
    elif status not in (Verdict.EXCLUDED, Verdict.FORGOTTEN):
        call.tell(f"this compaction was not archived. {reason} See `ccarchive doctor`.")


def _is_kept_out(call: Call) -> bool:
    place = Place(call.payload.session, call.project, call.payload.transcript)
    return Policy(call.home, call.config).verdict(place).keeps_out


def _report_trouble(call: Call) -> None:
    unwritable = _unwritable(call)
    if unwritable:
        call.tell(f"sessions are not being archived. {unwritable}")
    elif call.config.exclusions_unsure:
        call.tell(f"archiving is paused. {call.config.problem}")
    elif call.config.problem:
        call.tell(call.config.problem)
    elif failure := health.take_untold(call.home):
        call.tell(
            f"{failure.event} failed {times.friendly(failure.time)}. {failure.reason} "
            "See `ccarchive doctor`."
        )


def _report_sync(call: Call) -> None:
    if call.config["sync.auto"]:
        from ccarchive.sync import status  # late: few use it, and every start would pay

        for remark in status.take_remarks(call.home):
            call.tell(remark)


def _unwritable(call: Call) -> str:
    try:
        branches.check_format(call.home.repository)
        health.probe(call.home)
    except (OSError, ArchiveError) as error:
        return explain(error)
    return ""
