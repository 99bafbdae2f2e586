"""SessionStart: the one hook whose message the user sees and whose context the model gets."""

from __future__ import annotations

import os

from ccarchive.base import health, times
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.claude import folders, settings
from ccarchive.hooks import giving_back
from ccarchive.hooks.call import Call
from ccarchive.sessions import policy
from ccarchive.sessions.places import Place
from ccarchive.store import branches

# With the client's own prefix, this just fits one line of 80 columns.
NOTICE = "Archived. See what was removed: ccarchive diff"


def session_start(call: Call) -> None:
    if call.payload.agent:
        return
    speaks = call.speaks()
    if call.payload.source == "compact":
        steps = [_report_compaction, giving_back.after_compaction] if speaks else []
    else:
        steps = [_report_trouble, giving_back.at_start] if speaks else []
        steps.append(_sweep)
    for step in steps:
        with call.recording_failure():
            step(call)


def _report_compaction(call: Call) -> None:
    if _is_excluded(call) or _is_forgotten(call):
        return
    failure = health.failing(call.home).get(call.payload.session)
    reason = failure.reason if failure else _unwritable(call)
    if not reason and not folders.locate(call.payload.session, call.payload.transcript):
        reason = "The client has written no transcript."
    if reason:
        call.tell(f"this compaction was not archived. {reason} See `ccarchive doctor`.")
    else:
        call.for_user.append(NOTICE)


def _report_trouble(call: Call) -> None:
    if reason := _unwritable(call):
        call.tell(f"sessions are not being archived. {reason}")
    elif call.config.problem:
        paused = "archiving is paused. " if call.config.exclusions_unsure else ""
        call.tell(paused + call.config.problem)
    elif failure := health.take_untold(call.home):
        call.tell(
            f"{failure.event} failed {times.friendly(failure.time)}. {failure.reason} "
            "See `ccarchive doctor`."
        )


def _sweep(call: Call) -> None:
    """The first start only announces the import, so that there is time to leave a project out."""
    everywhere = call.scope == "user" or (call.scope == "plugin" and not _plugin_is_local(call))
    if not everywhere and not call.project.root:
        return
    covered = policy.here(call.scope, "" if everywhere else call.project.root)
    if not policy.cover(call.home, covered):
        call.in_background("sweep")
        return
    call.home.advertise()
    what = (
        f"all in {os.path.join(covered.client, 'projects')}"
        if everywhere
        else f"those of {covered.project}"
    )
    call.tell(
        f"from the next start, past sessions ({what}) are imported into {call.home.root}. "
        "To leave a project out: `ccarchive config add exclude PATH`"
    )


def _plugin_is_local(call: Call) -> bool:
    launch = call.payload.launch
    local = [settings.path_of(scope, launch) for scope in ("project", "local")]
    local += [os.path.join(launch, ".claude", os.path.basename(path)) for path in local]
    try:
        everywhere = settings.Settings(settings.path_of("user", launch)).enables_plugin()
        return not everywhere and any(settings.Settings(path).enables_plugin() for path in local)
    except ArchiveError:
        return True


def _is_excluded(call: Call) -> bool:
    place = Place(call.payload.session, call.project, call.payload.transcript)
    return policy.Policy(call.home, call.config).verdict(place) is policy.Verdict.EXCLUDED


def _is_forgotten(call: Call) -> bool:
    if not branches.with_key(call.home.repository, branches.FORGOTTEN, call.payload.session):
        return False
    from ccarchive.sessions import forgotten
    from ccarchive.store.repository import Repository

    return forgotten.is_forgotten(Repository(call.home), call.payload.session)


def _unwritable(call: Call) -> str:
    try:
        branches.check_format(call.home.repository)
        health.probe(call.home)
    except (OSError, ArchiveError) as error:
        return explain(error)
    return ""
