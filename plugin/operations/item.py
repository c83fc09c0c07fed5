"""`cbh item` and `/cargo-item`."""

from typing import Annotated, NamedTuple

from plugin.operation import Arg, Context, Operation
from plugin.operations import read
from resolver.api.answers import View


class Request(NamedTuple):
    """Show one item at the locked version: its signature, docs, features and methods, or its source."""

    item: Annotated[str, Arg("A full path, or an ID from a search.", positional=True, metavar="CRATE::PATH")]
    source: Annotated[bool, Arg("Show the source.")] = False
    target: Annotated[str | None, Arg("For another platform.", metavar="TRIPLE")] = None
    offline: Annotated[bool, Arg("Download nothing.")] = False


def run(request: Request, context: Context) -> read.Answers:
    view: View = "source" if request.source else "overview"
    return read.run(
        read.Request((request.item,), view, target=request.target, offline=request.offline), context
    )


OPERATION = Operation(
    Request, run, read.text, read_only=True, printed=read.printed, json_lines=read.OPERATION.json_lines
)
