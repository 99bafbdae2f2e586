"""The guard in the hooks. Claude Code shows no reason for a refusal, so other hooks must."""

from __future__ import annotations

from ccarchive.claude import models, usage
from ccarchive.claude import payload as payloads
from ccarchive.hooks import saving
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
        call.notes.put("guard", {**_state(call), "refused": 1})
        call.refusal = guard.advice(call.config, reason, refused=True)


def warn(call: Call) -> None:
    """Runs wherever Claude Code may try to compact next, as no hook runs once it has given up."""
    payload = call.payload
    if not payloads.is_interactive():
        return
    ending = payload.last_call or payload.last_reply.strip()[-40:]
    if ending:
        usage.await_reply(payload.transcript, ending, _LONGEST_FLUSH)
    reported = usage.latest(payload.transcript)
    tokens = reported.tokens + usage.estimate(payload.unsent)
    model = payload.model or reported.model
    capacity = _capacity(call, model, reported.tokens)
    window = models.compaction_window(model, capacity, payload.launch)
    if not _is_due(call, tokens, window, capacity):
        return
    reason = guard.objection(call.config, payload.launch)
    if not reason or not _prepare_way_out(call):
        return
    state = _state(call)
    call.notes.put("guard", {**state, "warned": tokens})
    message = guard.advice(call.config, reason, refused=bool(state.get("refused")))
    if reported.tokens:
        message = f"the context holds {tokens // 1000}k of {window // 1000}k tokens. {message}"
    call.tell(message)


def after_compaction(call: Call) -> None:
    """The user chose /compact, so the guard's handoff must not greet their next session."""
    from ccarchive.memory.handoff import delivery  # late: 60 ms, and `warn` runs on every turn

    call.notes.take("guard")
    delivery.withdraw_automatic(call.home, call.payload.session)


def at_end(call: Call) -> None:
    """Work may have gone on since the warning, so the handoff is made afresh."""
    if saving.save(call, "session-end") and call.notes.take("guard"):
        _prepare_way_out(call)


def _state(call: Call) -> dict[str, int]:
    return call.notes.get("guard") or {}


def _is_due(call: Call, tokens: int, window: int, capacity: int) -> bool:
    state = _state(call)
    has_grown = "warned" not in state or tokens >= state["warned"] + _WARN_AGAIN_AFTER
    if has_grown and tokens >= usage.nearly_full(window):
        return True
    if call.payload.last_call:
        return usage.is_full(tokens, capacity)
    if state.get("refused"):
        return True
    return bool(call.payload.prompt) and usage.compacts(tokens, window)


def _capacity(call: Call, model: str, tokens: int) -> int:
    """Claude Code names the model's window after a reply, but not with a prompt or a tool call."""
    model = models.canonical(model)
    known = call.notes.get("window")
    if call.payload.window:
        if known != [model, call.payload.window]:
            call.notes.put("window", [model, call.payload.window])
        return call.payload.window
    if isinstance(known, list) and known[0] == model and tokens <= known[1]:
        return int(known[1])
    return models.window_of(model, tokens)


def _prepare_way_out(call: Call) -> bool:
    """False if the mode promises a handoff and there can be none, as for an excluded project."""
    if call.config["guard.mode"] != "handoff":
        return True
    # Late: these take 60 ms, and `warn` runs on every turn.
    from ccarchive.memory.handoff import build, delivery
    from ccarchive.sessions import resolve

    if saving.save(call, "guard") not in ("stored", "unchanged"):
        return False
    thread = resolve.thread(call.home, call.payload.session)
    handoff = build.build(call.home, thread, call.project.launch)
    delivery.leave_automatic(call.home, handoff, call.project)
    return True
