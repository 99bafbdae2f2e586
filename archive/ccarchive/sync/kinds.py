"""The kinds of branch that travel."""

from ccarchive.store.branches import ERASED, FORGOTTEN, HANDOFFS, PINS, POLICY, SESSIONS

RULES = (FORGOTTEN, ERASED, POLICY)  # these go first, as they decide about the rest
CONTENT = (SESSIONS, PINS, HANDOFFS)
