"""The git side of a sync remote."""
