"""Checks `macro_rules!` definitions, called or not. Start at `linter.py`."""
