"""Archived sessions: capturing them, finding them by name, and reading them."""
