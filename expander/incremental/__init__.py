"""Spares an expansion the work that an edit did not touch."""
