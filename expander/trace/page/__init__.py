"""The page for stepping through an expansion. Start at `document.py`."""
