"""Finds items across many crates. Start at `questions.search`."""
