"""Reads a finished expansion for a person: why a call failed, its steps, and what was left.

Nothing here is imported by an expansion that has nothing to explain.
"""
