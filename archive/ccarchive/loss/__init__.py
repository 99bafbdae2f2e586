"""What a compaction removed, and which of the user's decisions it lost."""
