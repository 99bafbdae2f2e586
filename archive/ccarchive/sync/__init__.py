"""Encrypted exchange with a git remote. docs/sync.md describes what the remote holds."""
