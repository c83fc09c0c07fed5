"""Rust's syntax: tokens, token trees, the parser and the printer."""
