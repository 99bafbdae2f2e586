"""Getting things back out: snapshots, resumable sessions and versions of files."""
