"""Capture is one idempotent operation: store the new bytes, and cut a snapshot before and after
each compaction found in them. Hooks, sweeps and `snapshot` all call it."""
