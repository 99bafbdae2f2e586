"""Errors, settings, times, text, projects, and the small files beside the archive."""
