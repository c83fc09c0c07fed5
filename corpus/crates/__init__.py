"""Whole published crates, expanded, compiled and held to their own tests."""
