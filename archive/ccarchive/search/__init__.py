"""Full-text search, on a disposable SQLite FTS5 index."""
