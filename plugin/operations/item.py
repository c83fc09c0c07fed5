"""`cbh item` and `/cargo-item`."""

from typing import Annotated, NamedTuple

from grammar.errors import InputError
from plugin import lookup
from plugin.operation import Arg, Context, Operation
from plugin.operations import read
from plugin.project_folder import ManifestPath
from resolver.api.read.answer_types import View


class Request(NamedTuple):
    """Show one item at the locked version: its signature, docs, features and methods, or its source."""

    item: Annotated[str, Arg("A full path, or an ID from a search.", positional=True, metavar="CRATE::PATH")]
    source: Annotated[bool, Arg("Show the source.")] = False
    manifest_path: ManifestPath = None
    features: lookup.Features = ()
    all_features: lookup.AllFeatures = False
    no_default_features: lookup.NoDefaultFeatures = False
    target: lookup.Target = None
    offline: lookup.Offline = False
    proc_macros: lookup.ProcMacros = False


def run(request: Request, context: Context) -> read.ReadResult:
    if request.proc_macros and not context.is_command_line:
        raise InputError("`--proc-macros` runs code, which a host's look-ups never do; use it in a terminal")
    view: View = "source" if request.source else "overview"
    shared = {name: value for name, value in request._asdict().items() if name not in ("item", "source")}
    return read.run(read.Request((request.item,), view, **shared), context)


OPERATION = Operation(
    Request, run, read.text, read_only=True, printed=read.printed, json_lines=read.OPERATION.json_lines
)
