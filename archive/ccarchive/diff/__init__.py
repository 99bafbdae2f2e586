"""What a compaction removed, and which of the user's words it lost."""
