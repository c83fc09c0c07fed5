"""Loads our other top-level packages, whose names a file beside the caller's script may have too."""

import os
import sys
from importlib import import_module

_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def _load(name: str) -> None:
    sys.path.insert(0, _ROOT)
    try:
        file = getattr(import_module(name), "__file__", None) or ""
    finally:
        sys.path.remove(_ROOT)
    if os.path.realpath(file) != os.path.realpath(os.path.join(_ROOT, name, "__init__.py")):
        raise ImportError(
            f"cargo_by_harness needs the module name `{name}`, which this program has given to "
            f"{file or 'another package'}. Rename that, or run `cbh --json` as a process."
        )


for _name in ("grammar", "expander", "resolver", "plugin"):
    _load(_name)
