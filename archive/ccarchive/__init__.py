"""Archive Claude Code sessions, see what a compaction removed, and get it back."""
