"""Random programs, drawn with hypothesis and judged by rustc in batches.

A kind is a module with `PRELUDE`, items for the crate root, and `cases()`, a strategy for module bodies.
"""
