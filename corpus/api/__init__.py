"""Holds the API index to rustdoc JSON, search to realistic queries, and both to the clock."""
