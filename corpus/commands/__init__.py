"""The commands of `python -m corpus`.

A command is a module here with a one-line docstring, `add_arguments(parser)` and `run(arguments) -> int`.
"""
