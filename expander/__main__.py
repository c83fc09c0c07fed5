import os
import sys

# `python -m` puts the current folder first on the path, where the user's `plugin.py` would hide ours.
if not sys.flags.safe_path:
    del sys.path[0]
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
for package in ("grammar", "resolver", "plugin"):
    __import__(package)
del sys.path[0]

from plugin.launch import launch  # noqa: E402

launch(["expand", *sys.argv[1:]])
