"""Reading a transcript: its records, the model's context, and the user's own words."""
