"""Which sessions are archived, which project they are of, and what was deleted."""
