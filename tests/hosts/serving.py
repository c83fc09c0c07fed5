"""A real `cbh mcp` and a real `cbh`, for tests that stand where a user does."""

import os
import subprocess
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

CBH = ["-c", "import sys; from plugin.cli import main; sys.exit(main())"]
PATIENCE = 180  # seconds; only a failing test waits this long


def connect(folder, *words, **options):
    server = StdioServerParameters(
        command=sys.executable, args=[*CBH, "mcp", *words], cwd=folder, env={**os.environ}
    )
    return Client(server, **options)


@contextmanager
def served(folder, *words):
    """Gives a function that calls a tool. The text of a failed call starts with `failed: `."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connect(os.fspath(folder), *map(str, words))) as client,
    ):

        def call(tool, **arguments):
            result = portal.call(client.call_tool, tool, arguments)
            return ("failed: " if result.is_error else "") + result.content[0].text

        yield call


def cbh(folder, *words):
    """Both streams, marked as `served` marks a failure."""
    done = subprocess.run(
        [sys.executable, *CBH, *map(str, words)], cwd=folder, capture_output=True, text=True
    )
    return ("failed: " if done.returncode else "") + done.stdout + done.stderr
