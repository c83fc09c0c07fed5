"""The one way to run our own code in another Python process."""

import os
import sys

_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that calls `main(*arguments)` of one of our modules.

    The child imports from where this process does, and never from the folder in which it starts: that is
    the user's project. Our packages are loaded first, because another `plugin.py` may be on the path.
    """
    path = [_ROOT, *(os.path.abspath(folder) for folder in sys.path if folder)]
    code = (
        f"import sys; sys.path[:] = {path!a}; import expander, grammar, plugin, resolver; del sys.path[0]; "
        "__import__(sys.argv[1], fromlist=['main']).main(*sys.argv[2:])"
    )
    return [sys.executable, "-I" if sys.flags.isolated else "-P", "-c", code, module, *arguments]
