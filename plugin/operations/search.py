"""`cbh search` and `cargo_search`."""

from typing import Annotated, Literal, NamedTuple

from grammar.wording import counted
from plugin import lookup
from plugin.operation import Arg, Context, Operation
from plugin.project_folder import ManifestPath, start_of
from resolver.api.search.hits import Hit, Hits
from resolver.api.search.questions import MOST_HITS, search

Kind = Literal[
    "crate", "symbol", "module", "type", "struct", "enum", "trait", "function", "method", "macro", "const",
    "field", "variant", "impl", "code", "guide", "attribute",
]  # fmt: skip
_WITH_SIGNATURES = 8  # of the best hits


class Request(NamedTuple):
    """Find Rust items in this workspace, its dependencies at their locked versions, and std. Builds nothing.

    Gives one-line summaries with IDs to read. Use it instead of guessing a name or a path.
    """

    query: Annotated[
        str,
        Arg(
            'A name, a path, plain words ("read file to string"), "who implements Trait", "who calls f", '
            '"what does Type implement", or a piece of a signature or of code ("fn(&str) -> Url").',
            positional=True,
            metavar="QUERY...",
        ),
    ]
    kind: Annotated[Kind | None, Arg("Only this kind of result.")] = None
    crate: Annotated[
        str | None,
        Arg("Only this crate, which need not be a dependency.", flags=("-p",), metavar="NAME[@VERSION]"),
    ] = None
    limit: Annotated[int, Arg(f"How many results, up to {MOST_HITS}.", flags=("-n",))] = MOST_HITS
    manifest_path: ManifestPath = None
    features: lookup.Features = ()
    all_features: lookup.AllFeatures = False
    no_default_features: lookup.NoDefaultFeatures = False
    target: lookup.Target = None
    offline: lookup.Offline = False
    wait: lookup.Wait = False
    proc_macros: lookup.ProcMacros = False


def run(request: Request, context: Context) -> Hits:
    if not request.crate:
        start_of(context.cwd, request.manifest_path)  # names the workspaces, if one has to be chosen
    return lookup.ask(
        request._replace(offline=request.offline or not (request.crate or request.proc_macros)),
        context,
        lambda library: search(library, request.query, request.kind, request.crate, request.limit),
    )


def _lines(hit: Hit, with_signature: bool) -> list[str]:
    remark = f"; {hit.remark}" if hit.remark else ""
    head = f"{hit.path} ({hit.kind}, {hit.crate} {hit.version}{remark})"
    said = dict.fromkeys(filter(None, [hit.signature if with_signature else "", hit.summary]))
    return [head + (f"  id: {hit.id}" if hit.id != hit.path else ""), *(f"    {line}" for line in said)]


def text(result: Hits) -> str:
    if not result.hits:
        verdict = f"Nothing matches {result.query!r}. Try fewer or other words, or name the crate."
    else:
        cut = "; there are more, so narrow it by words, kind or crate" if result.more else ""
        verdict = f"{counted(len(result.hits), 'result')} for {result.query!r}, best first{cut}."
    lines = [line for rank, hit in enumerate(result.hits) for line in _lines(hit, rank < _WITH_SIGNATURES)]
    return "\n".join([verdict, *lines, *result.notes])


OPERATION = Operation(Request, run, text, read_only=True)
