"""The command line as a whole process, which is often over in tens of milliseconds."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # more than the imports make, and those leave no garbage


def launch(argv: Sequence[str] | None = None) -> NoReturn:
    """Runs `cbh`, and exits without taking the interpreter apart object by object."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status: int | None = None

    @atexit.register  # first in, so it follows every clean-up that the command registers
    def leave() -> None:
        if status is not None:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)

    from plugin.cli import main

    status = main(argv)
    sys.exit(status)


def launch_as_subcommand() -> NoReturn:
    """For `cargo cbh ARGS`, which Cargo runs as `cargo-cbh cbh ARGS`."""
    launch(sys.argv[2:] if sys.argv[1:2] == ["cbh"] else sys.argv[1:])
