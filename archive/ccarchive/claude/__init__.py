"""Claude Code's folders, settings and hook payloads."""
