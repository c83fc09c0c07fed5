"""Broken programs, and whether one `cbh check` holds what is needed to fix them."""
