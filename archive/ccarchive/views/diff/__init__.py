"""A diff for people and programs: one screen, its figures, all of it, JSON and Markdown."""
