"""Which source a name stands for, and what is in it."""
