"""The expanders besides `macro_rules!`. `nameres/expanders.py` says which one a definition has."""
