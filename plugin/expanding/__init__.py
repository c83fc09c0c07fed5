"""What `expand` adds to the expander: choosing the code, and presenting the result."""
