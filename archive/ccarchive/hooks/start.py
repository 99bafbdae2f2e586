"""SessionStart: the one hook whose message the user sees and whose context the model gets."""

from __future__ import annotations

from ccarchive.base import health, times
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.hooks import giving_back, importing, notice
from ccarchive.hooks.call import Call
from ccarchive.store import branches


def session_start(call: Call) -> None:
    if call.payload.agent:
        return
    speaks = call.speaks()
    steps = []
    if call.payload.source == "compact":
        if speaks:
            steps = [notice.report_compaction, giving_back.after_compaction]
    else:
        steps = [importing.at_start]  # first, as it races the cleanup
        if speaks:
            steps += [_report_trouble, _report_sync, giving_back.at_start]
    for step in steps:
        with call.recording_failure():
            step(call)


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
