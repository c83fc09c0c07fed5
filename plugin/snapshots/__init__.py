"""`cbh snapshot`: expansions kept in files, and compared by their tokens."""
