"""What is in a crate: the item index, search and read. Start at `library.Library`."""
