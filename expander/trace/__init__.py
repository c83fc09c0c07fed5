"""Shows the steps of an expansion: as data, as a tree of text, and as a page."""
