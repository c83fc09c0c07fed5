"""Judges `cbh inline` on the macros of published crates."""
