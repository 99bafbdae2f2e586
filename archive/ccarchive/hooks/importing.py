"""What a start does about past sessions: hold those at risk now, and import in the background."""

from __future__ import annotations

import os

from ccarchive.base.text import count
from ccarchive.claude import settings
from ccarchive.hooks.call import Call
from ccarchive.sessions.rules import consent
from ccarchive.sessions.sweeping import risk


def at_start(call: Call) -> None:
    """The first start only announces the import, so that there is time to leave a project out."""
    if call.scope == "user" or (call.scope == "plugin" and not _plugin_is_local(call)):
        covered = consent.here(call.scope)
        which = f"all in {os.path.join(covered.client, 'projects')}"
    elif call.project.root:
        covered = consent.here(call.scope, call.project.root)
        which = f"those of {covered.project}"
    else:
        return
    if not consent.cover(call.home, covered):
        try:
            _hold(call, covered.client, risk.SOON)
        finally:
            call.in_background("sweep")
        return
    call.home.advertise()
    call.tell(
        f"from the next start, past sessions ({which}) are imported into {call.home.root}. "
        "`ccarchive install --dry-run` lists their projects. "
        "To leave one out: `ccarchive config add exclude PATH`"
    )
    held = _hold(call, covered.client, risk.LATER)
    if held:
        call.tell(f"until then, {count(held, 'old session')} cannot be lost to the cleanup.")


def _hold(call: Call, client: str, margin: int) -> int:
    found = risk.Risk(call.home, client, risk.deadline(call.payload.launch, margin))
    if not found.old and not found.maybe:
        return 0
    # Late: these would be a sixth of every start, and nothing is at risk in most.
    from ccarchive.sessions.rules.policy import Policy
    from ccarchive.sessions.sweeping import rescue

    return rescue.hold(Policy(call.home, call.config), found)


def _plugin_is_local(call: Call) -> bool:
    launch = call.payload.launch
    if settings.enables_plugin(settings.values_in(settings.path_of("user", launch))):
        return False
    local = [settings.path_of(scope, launch) for scope in ("project", "local")]
    local += [os.path.join(launch, ".claude", os.path.basename(path)) for path in local]
    return any(settings.enables_plugin(settings.values_in(path)) for path in local)
