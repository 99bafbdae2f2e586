"""What SessionStart gives the model.

The modules that do the work take 60 ms to import, so a start with nothing to give skips them.
"""

from __future__ import annotations

from ccarchive.claude import payload as payloads
from ccarchive.hooks.call import Call
from ccarchive.store import branches


def after_compaction(call: Call) -> None:
    from ccarchive.hooks import summary
    from ccarchive.memory import recall

    home, session = call.home, call.payload.session
    pins, words = [], []
    # Each on its own: damage to the session must not cost the pins, nor the other way round.
    with call.recording_failure():
        pins = recall.pins_for(home, call.project, session)
    with call.recording_failure():
        if call.config["recall"] == "decisions" and summary.is_archived(call):
            words = recall.words_for(home, session, summary.take(call))
    if pins or words:
        given = recall.compose(pins, words)
        call.for_model.append(given.for_model)
        call.for_user.append(given.for_user)


def at_start(call: Call) -> None:
    if call.payload.source not in ("startup", "clear") or not payloads.is_interactive():
        return
    if not branches.stamps(call.home.repository, branches.HANDOFFS):
        return
    from ccarchive.memory.handoff import delivery

    delivered = delivery.take(call.home, call.project, call.config["handoff.hours"])
    if delivered is None:
        return
    call.tell(delivered.for_user)
    if delivered.for_model:
        call.for_model.append(delivered.for_model)
