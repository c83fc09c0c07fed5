"""Starts processes: any program through `process.run`, and Cargo behind its guard."""
