"""What each hook event does."""
