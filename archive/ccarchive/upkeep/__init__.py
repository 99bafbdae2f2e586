"""Looking after the archive: installing, checking, packing and deleting."""
