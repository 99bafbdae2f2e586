"""Every version of the files that sessions changed, rebuilt from their transcripts."""
