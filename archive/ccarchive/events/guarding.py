"""The guard in the hooks. The client shows no reason for a refusal, so other hooks must."""

from __future__ import annotations

from ccarchive import guard, system
from ccarchive.client import payload as payloads
from ccarchive.client import usage
from ccarchive.events.call import Call

_WARN_AGAIN_AFTER = 10_000


def before_compaction(call: Call) -> None:
    payload = call.payload
    if payload.trigger != "auto" or payload.agent or not payloads.is_interactive():
        return
    state = _state(call)
    reason = guard.objection(call.config, payload.launch)
    if reason and _prepare_way_out(call):
        call.home.save(call.state("guard"), {**state, "refused": 1})
        call.refusal = guard.advice(call.config, reason, refused=True)


def warn(call: Call, at_prompt: bool) -> None:
    payload = call.payload
    if not payloads.is_interactive():
        return
    state = _state(call)
    window = usage.window(payload.window or state.get("window"))
    tokens = usage.tokens_in_context(payload.transcript)
    refused = bool(state.get("refused"))
    if at_prompt:
        due = refused or ("window" in state and tokens >= window - usage.COMPACTS_WITHIN)
    else:
        news = tokens >= state.get("warned", -_WARN_AGAIN_AFTER) + _WARN_AGAIN_AFTER
        due = refused or (tokens >= usage.nearly_full(window) and news)
    reason = guard.objection(call.config, payload.launch) if due else ""
    if due and not at_prompt:
        call.home.save(call.state("guard"), {**state, "warned": tokens, "window": window})
    if reason and (at_prompt or _prepare_way_out(call)):
        fullness = (
            f"the context holds {tokens // 1000}k of {window // 1000}k tokens. " if tokens else ""
        )
        call.for_user.append(fullness + guard.advice(call.config, reason, refused))


def after_compaction(call: Call) -> None:
    """The user chose /compact, so the guard's handoff must not greet their next session."""
    from ccarchive.handoff import delivery

    system.remove(call.home.path(call.state("guard")))
    delivery.withdraw_automatic(call.home, call.payload.session)


def at_end(call: Call) -> None:
    """Work may have gone on since the warning, so the handoff is made afresh."""
    from ccarchive.events import saving

    if saving.save(call, "session-end") and system.remove(call.home.path(call.state("guard"))):
        _prepare_way_out(call)


def _state(call: Call) -> dict[str, int]:
    return call.home.load(call.state("guard")) or {}


def _prepare_way_out(call: Call) -> bool:
    """False if the mode promises a handoff and there can be none, as for an excluded project."""
    if call.config["guard.mode"] != "handoff":
        return True
    from ccarchive.events import saving
    from ccarchive.handoff import delivery

    if saving.save(call, "guard") not in ("stored", "unchanged"):
        return False
    delivery.leave_automatic(call.home, call.payload.session, call.project)
    return True
