"""A real `cbh mcp` and a real `cbh`, for tests that stand where a user does."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from plugin.operation import Context
from plugin.service.jobs import Job
from plugin.service.pool import Pool
from resolver.cargo.confinement import Confinement

CBH = ["-c", "from plugin.launch import launch; launch()"]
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


@contextmanager
def pooled(folder):
    """As `served`, but only a server's helper processes: the SDK takes a second to start."""
    root = os.fspath(folder)
    with closing(Pool(memory_limit=2**40)) as pool:  # this process counts towards the limit, and is large

        def call(tool, **arguments):
            job = Job(tool, arguments, root, confinement=Confinement((root,), ""))
            reply = pool.run(job, Context(root))
            return ("" if reply.ok else "failed: ") + reply.text

        yield call


def cbh(folder, *words):
    """Both streams, marked as `served` marks a failure."""
    done = subprocess.run(
        [sys.executable, *CBH, *map(str, words)], cwd=folder, capture_output=True, text=True
    )
    return ("failed: " if done.returncode else "") + done.stdout + done.stderr
