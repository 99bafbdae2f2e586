"""Turning a session's live files into snapshots."""
