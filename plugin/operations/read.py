"""`cbh read` and `cargo_read`."""

from typing import Annotated, NamedTuple

from grammar.errors import CbhError, InputError
from plugin import lookup
from plugin.lookup.text import miss_text, render
from plugin.operation import MODEL_BUDGET, Arg, Context, Operation, Printed
from plugin.project_folder import ManifestPath
from resolver.api.read.answer_types import ItemAnswer, NoAnswer, View
from resolver.api.read.details import read
from resolver.cargo.download_errors import DownloadFailed


class Request(NamedTuple):
    """Read a Rust item from the source of the version that this workspace locks. Builds nothing.

    Gives its signature, docs and feature gates, and a type's methods with the `use` that each needs.
    """

    item: Annotated[
        tuple[str, ...],
        Arg(
            "A full path such as tokio::net::TcpListener::bind, or an ID from a search. "
            "`name@1.2::path` picks a version, and `crate::path` is this package.",
            positional=True,
        ),
    ]
    view: Annotated[
        View,
        Arg(
            "`readme` is the crate's README; "
            "`impls` lists a type's impls or a trait's implementors; `changelog`, what each release "
            "changed in a crate or an item; `breaking` on `name@latest`, which of this workspace's lines "
            "that upgrade breaks and what to use instead; `uses`, where this workspace uses the item; "
            "`cache` says where it was read."
        ),
    ] = "overview"
    from_line: Annotated[int, Arg("Continue a text that was cut, from this line of it.", metavar="N")] = 1
    manifest_path: ManifestPath = None
    section: Annotated[
        str,
        Arg(
            "Only this part: words of a heading in its docs or a crate's guides, "
            "a page that a crate's overview lists, or a derive's attribute key.",
            metavar="TEXT",
        ),
    ] = ""
    since: Annotated[
        str | None,
        Arg("For `breaking`: compare with this version, not the locked one.", metavar="VERSION"),
    ] = None
    features: lookup.Features = ()
    all_features: lookup.AllFeatures = False
    no_default_features: lookup.NoDefaultFeatures = False
    target: lookup.Target = None
    offline: lookup.Offline = False
    wait: lookup.Wait = False
    proc_macros: lookup.ProcMacros = False


class ReadResult(NamedTuple):
    answers: tuple[ItemAnswer | NoAnswer, ...]
    view: View
    from_line: int

    @property
    def ok(self) -> bool:
        return all(isinstance(answer, ItemAnswer) for answer in self.answers)


def run(request: Request, context: Context) -> ReadResult:
    def answer(item: str) -> ItemAnswer | NoAnswer:
        try:
            return lookup.ask(
                request,
                context,
                lambda library: read(library, item, request.view, request.section, request.since),
            )
        except CbhError as error:
            if context.cancelled() or (
                error.exit_status == InputError.exit_status and len(request.item) == 1
            ):
                raise
            return NoAnswer(item, str(error), is_unavailable=isinstance(error, DownloadFailed))

    return ReadResult(tuple(map(answer, request.item)), request.view, request.from_line)


def text(result: ReadResult) -> str:
    """The answers share the budget. The room that a short answer does not need goes to the longer ones."""

    def rendered(answer: ItemAnswer | NoAnswer, budget: int | None) -> str:
        if isinstance(answer, NoAnswer):
            return miss_text(answer)
        return render(answer, result.view, budget, result.from_line)

    texts = [rendered(answer, MODEL_BUDGET) for answer in result.answers]
    room = MODEL_BUDGET
    for done, number in enumerate(sorted(range(len(texts)), key=lambda number: len(texts[number]))):
        share = max(room // (len(texts) - done), 600)
        if len(texts[number]) > share:
            texts[number] = rendered(result.answers[number], share)
        room -= len(texts[number])
    return "\n\n".join(texts)


def printed(result: ReadResult) -> Printed:
    found = [
        render(one, result.view, None, result.from_line)
        for one in result.answers
        if isinstance(one, ItemAnswer)
    ]
    missed = [miss_text(one) for one in result.answers if isinstance(one, NoAnswer)]
    return Printed("\n".join(f"{one}\n" for one in found), "".join(f"{one}\n" for one in missed))


OPERATION = Operation(
    Request, run, text, read_only=True, printed=printed, json_lines=lambda result: result.answers
)
