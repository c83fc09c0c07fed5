"""Code that every edition reads alike and that means something else in each, rewritten to keep its meaning.

This runs on a whole item once its calls are expanded, since it has to see what surrounds each call.
Start at `rewriting.py`.
"""
