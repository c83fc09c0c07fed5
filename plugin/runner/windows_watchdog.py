"""Ends a process tree when the process that started it dies. Windows has no process groups to signal."""

import sys
from contextlib import suppress


def main(pid: str) -> None:
    if sys.stdin.readline():  # the run ended in order
        return
    import psutil

    root = psutil.Process(int(pid))
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            process.kill()
