"""Cached answers beside fresh ones, over random edits to real crates."""
