"""`cbh cargo` and the `cargo` tool."""

from typing import Annotated, NamedTuple

from plugin.building.pipeline import run_cargo
from plugin.operation import Arg, Context, Operation
from plugin.runner import result_text
from plugin.runner.cargo_process import DEFAULT_TIMEOUT, CargoResult
from plugin.runner.flags import SUBCOMMANDS


class Request(NamedTuple):
    """Run a Cargo command, and get its errors, warnings and failed tests with their places and fixes.

    Publishing, installing and logging in are refused, as are flags that run another program or write
    outside the workspace. There is no shell and no stdin. A server under `run` stops at the timeout.
    `add NAME@latest` moves a dependency to its newest release.
    """

    command: Annotated[str, Arg(f"One of: {', '.join(SUBCOMMANDS)}.", positional=True, metavar="SUBCOMMAND")]
    args: Annotated[
        tuple[str, ...],
        Arg("Its arguments, one word each, as Cargo takes them: --features, json.", rest=True, metavar="ARG"),
    ] = ()
    timeout: Annotated[float, Arg("Seconds until it is stopped.", metavar="SECONDS")] = DEFAULT_TIMEOUT
    manifest_path: Annotated[
        str | None,
        Arg(
            "The Cargo.toml to use, when there are several workspaces. Cargo starts in its folder.",
            metavar="PATH",
        ),
    ] = None


def run(request: Request, context: Context) -> CargoResult:
    return run_cargo([request.command, *request.args], context, request.timeout, request.manifest_path)


OPERATION = Operation(Request, run, result_text.text, read_only=False, printed=result_text.printed)
