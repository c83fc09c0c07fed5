"""`cbh mcp`: the tools, a project's own commands and the skills, for any MCP host."""

import json
import os
import signal
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from grammar.errors import InputError
from plugin.cli.command_line import parse
from plugin.mcp.host_variables import complete_environment
from plugin.operation import Arg
from resolver.cargo.confinement import Confinement


class Request(NamedTuple):
    """Serve the tools to an MCP host on stdin and stdout.

    The host starts this command. The tools are cargo_search, cargo_read, cargo_expand, cargo and the
    project's own build commands; the skills are offered as prompts.
    """

    root: Annotated[str, Arg("The project's folder.", metavar="DIR")] = "."
    allow: Annotated[
        tuple[str, ...],
        Arg("Let the tools also read this folder, beyond the root and what it depends on.", metavar="DIR"),
    ] = ()
    scout: Annotated[
        str | None,
        Arg("""Settings for the project's commands: '{"naming": {"style": "flat"}}'.""", metavar="JSON"),
    ] = None
    wait: Annotated[
        float,
        Arg(
            "After this long, a call answers that it is still running. 0 waits to the end.", metavar="SECONDS"
        ),
    ] = 50  # many hosts give up after 60


def serve(words: Sequence[str]) -> int:
    from plugin.service import tools

    request = parse("cbh mcp", Request, words, "Changes nothing: the server always speaks JSON.").request
    if not request.wait >= 0:
        raise InputError(f"--wait must be zero or more, not {request.wait:g}")
    complete_environment()
    root = _folder("--root", request.root)
    folders = (root, *(_folder("--allow", folder) for folder in request.allow))
    try:
        scouting = {"settings": json.loads(request.scout or "null")}
    except ValueError as error:
        raise InputError(f"--scout is not JSON: {error}") from error
    if problem := tools.of_project(root, scouting)[1]:  # stops the server now, while someone is looking
        raise InputError(problem)
    try:
        from plugin.mcp.server import run
    except ImportError as error:
        raise InputError(
            f"`cbh mcp` needs version 2 of the MCP SDK ({error}). "
            'Install it from the Cargo by Harness checkout: uv tool install --reinstall ".[mcp]", '
            'or pip install ".[mcp]"'
        ) from error
    # The SDK cannot unwind while it waits for stdin. Dying at once is safe: the helpers notice, and clean up.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    confinement = Confinement(folders, "The user can add a folder with `cbh mcp --allow DIR`.")
    run(root, scouting, confinement, request.wait or None)
    return 0


def _folder(option: str, given: str) -> str:
    folder = os.path.abspath(os.path.expanduser(given))
    if not os.path.isdir(folder):
        raise InputError(f"{option}: {folder} is not a folder")
    return folder
