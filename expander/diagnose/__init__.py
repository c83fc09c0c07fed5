"""Reads a finished expansion for a person: why a call failed, and what was left.

Nothing here is imported by an expansion that has nothing to explain.
"""
