"""Goes through the code that is to be printed, gives each call its replacement, and keeps a journal."""
