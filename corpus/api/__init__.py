"""Holds the API index to rustdoc JSON, and search to realistic queries."""
