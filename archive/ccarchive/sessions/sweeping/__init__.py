"""Finding the sessions that need capturing, before the cleanup takes them."""
