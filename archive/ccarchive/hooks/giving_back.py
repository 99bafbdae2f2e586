"""What SessionStart gives the model."""

from __future__ import annotations

from ccarchive.claude import payload as payloads
from ccarchive.hooks.call import Call
from ccarchive.store import branches


def after_compaction(call: Call) -> None:
    if branches.stamps(call.home.repository, branches.PINS):
        from ccarchive.memory import recall

        call.for_model += recall.pins_text(call.home, call.project, call.payload.session)


def at_start(call: Call) -> None:
    fresh = call.payload.source in ("startup", "clear") and payloads.is_interactive()
    if fresh and branches.stamps(call.home.repository, branches.HANDOFFS):
        from ccarchive.memory.handoff import delivery

        if delivered := delivery.take(call.home, call.project, call.config["handoff.hours"]):
            call.tell(delivered.for_user)
            call.for_model += filter(None, [delivered.for_model])
