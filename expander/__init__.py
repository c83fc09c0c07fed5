"""The `macro_rules!` expander, and the name resolver that it shares with the API index."""
