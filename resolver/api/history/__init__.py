"""What became of a name that a crate no longer has."""
