"""Builds proc macro crates and runs their macros, one call at a time. Start at `toolchain_runner.py`."""
