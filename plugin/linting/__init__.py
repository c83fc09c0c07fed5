"""Gives the linter a Cargo package's files, and words what it finds."""
