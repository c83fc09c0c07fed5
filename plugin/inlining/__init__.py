"""What `cbh inline` needs around the expander: the workspace under every cfg, and a safe way to save."""
