"""Finds programs."""

import os
import sys

from grammar.errors import CbhError


class MissingProgramError(CbhError):
    """A program that the command needs is not installed."""


def find_program(name: str, *also_in: str) -> str | None:
    """Searches only the absolute entries of PATH, so that a project's own file never stands in for a tool."""
    suffixes = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    for folder in (*os.get_exec_path(), *also_in):
        if os.path.isabs(folder):
            for suffix in suffixes:
                path = os.path.join(folder, name + suffix)
                if os.access(path, os.X_OK) and os.path.isfile(path):
                    return path
    return None
