"""Holds `cbh lint` against rustc's and Clippy's lints for macros, and `--stats` against `-Zmacro-stats`."""
