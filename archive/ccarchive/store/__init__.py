"""Snapshots and documents in git and zstd. docs/format.md states the invariants."""
