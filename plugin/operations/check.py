"""`cbh check` and `/cargo-check`."""

from typing import Annotated, NamedTuple

from plugin.building.pipeline import run_cargo
from plugin.operation import Arg, Context, Operation
from plugin.project_folder import ManifestPath
from plugin.runner import result_text
from plugin.runner.cargo_process import DEFAULT_TIMEOUT, CargoResult


class Request(NamedTuple):
    """Check that the code compiles, and list its errors and warnings with their places and fixes."""

    all_targets: Annotated[bool, Arg("Also check tests, examples and benchmarks.")] = False
    clippy: Annotated[bool, Arg("Also run Clippy's lints.")] = False
    offline: Annotated[bool, Arg("Use only what is already downloaded.")] = False
    workspace: Annotated[bool, Arg("Check every member of the workspace.")] = False
    package: Annotated[tuple[str, ...], Arg("Check this package.", flags=("-p",), metavar="NAME")] = ()
    features: Annotated[tuple[str, ...], Arg("Turn these features on.", flags=("-F",))] = ()
    all_features: Annotated[bool, Arg("Turn every feature on.")] = False
    no_default_features: Annotated[bool, Arg("Turn the default features off.")] = False
    manifest_path: ManifestPath = None
    timeout: Annotated[float, Arg("Seconds until it is stopped.", metavar="SECONDS")] = DEFAULT_TIMEOUT


def run(request: Request, context: Context) -> CargoResult:
    # Without --keep-going, which errors are seen would depend on which target failed first.
    words = ["clippy" if request.clippy else "check", "--keep-going"]
    for switch in ("all_targets", "offline", "workspace", "all_features", "no_default_features"):
        if getattr(request, switch):
            words.append("--" + switch.replace("_", "-"))
    words += [f"--package={name}" for name in request.package]
    words += [f"--features={names}" for names in request.features]
    return run_cargo(words, context, request.timeout, request.manifest_path)


OPERATION = Operation(Request, run, result_text.text, read_only=False)
