"""The guard in the hooks. The client shows no reason for a refusal, so other hooks must."""

from __future__ import annotations

from ccarchive.base import system
from ccarchive.claude import payload as payloads
from ccarchive.claude import usage
from ccarchive.hooks.call import Call
from ccarchive.memory import guard

_WARN_AGAIN_AFTER = 10_000
_LONGEST_FLUSH = 0.5


def before_compaction(call: Call) -> None:
    payload = call.payload
    if payload.trigger != "auto" or payload.agent or not payloads.is_interactive():
        return
    reason = guard.objection(call.config, payload.launch)
    if reason and _prepare_way_out(call):
        call.home.save(call.state("guard"), {**_state(call), "refused": 1})
        call.refusal = guard.advice(call.config, reason, refused=True)


def warn(call: Call) -> None:
    """Runs wherever the client may try to compact next, as no hook runs once it has given up."""
    payload = call.payload
    if not payloads.is_interactive():
        return
    if ending := payload.last_call or payload.last_reply.strip()[-40:]:
        usage.await_reply(payload.transcript, ending, _LONGEST_FLUSH)
    state, reported = _state(call), usage.tokens_in_context(payload.transcript)
    tokens = reported + usage.estimate(payload.unsent)
    capacity = max(_window(call), usage.window_holding(reported))
    window = usage.compaction_window(capacity)
    refused = bool(state.get("refused"))
    grown = tokens >= state.get("warned", -_WARN_AGAIN_AFTER) + _WARN_AGAIN_AFTER
    due = grown and tokens >= usage.nearly_full(window)
    if payload.last_call:
        due = due or usage.is_full(tokens, capacity)
    else:
        due = due or refused or (payload.prompt != "" and usage.compacts(tokens, window))
    reason = guard.objection(call.config, payload.launch) if due else ""
    if reason and _prepare_way_out(call):
        call.home.save(call.state("guard"), {**state, "warned": tokens})
        fullness = f"the context holds {tokens // 1000}k of {window // 1000}k tokens. "
        call.tell((fullness if reported else "") + guard.advice(call.config, reason, refused))


def after_compaction(call: Call) -> None:
    """The user chose /compact, so the guard's handoff must not greet their next session."""
    from ccarchive.memory.handoff import delivery

    system.remove(call.home.path(call.state("guard")))
    delivery.withdraw_automatic(call.home, call.payload.session)


def at_end(call: Call) -> None:
    """Work may have gone on since the warning, so the handoff is made afresh."""
    from ccarchive.hooks import saving

    if saving.save(call, "session-end") and system.remove(call.home.path(call.state("guard"))):
        _prepare_way_out(call)


def _state(call: Call) -> dict[str, int]:
    return call.home.load(call.state("guard")) or {}


def _window(call: Call) -> int:
    """The client names the model's window after a reply, but not with a prompt."""
    known: int = call.home.load(call.state("window")) or usage.WINDOW
    if call.payload.window not in (None, known):
        call.home.save(call.state("window"), call.payload.window)
    return call.payload.window or known


def _prepare_way_out(call: Call) -> bool:
    """False if the mode promises a handoff and there can be none, as for an excluded project."""
    if call.config["guard.mode"] != "handoff":
        return True
    from ccarchive.hooks import saving
    from ccarchive.memory.handoff import delivery

    if saving.save(call, "guard") not in ("stored", "unchanged"):
        return False
    delivery.leave_automatic(call.home, call.payload.session, call.project)
    return True
