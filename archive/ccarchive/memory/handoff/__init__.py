"""A checked record of where work stands, for a fresh session to start from."""
