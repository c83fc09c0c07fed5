"""From a path to an item, and all that is said about it. Start at `details.read`."""
