"""Replaces the calls of one macro in the text of a workspace. Start at `inlining.py`."""
