"""What a caller can ask of `expand`."""

from typing import Annotated, Literal, NamedTuple

from plugin import build_options
from plugin.operation import Arg


class Request(NamedTuple):
    """Expand `macro_rules!` calls into Rust that compiles and behaves the same, with no build.

    Give a file, or `code` for a snippet in this workspace, or neither for a whole target. Macros come from
    the locked versions of the dependencies. std's macros stay as written, and so do proc macros without
    `proc_macros`. A call that fails stays too, and the answer says why. The code need not compile.
    """

    file: Annotated[
        str | None,
        Arg(
            "A Rust file, `FILE:LINE[:COLUMN]`, `-` for standard input, or an item such as `a::B`.",
            positional=True,
        ),
    ] = None
    code: Annotated[
        str | None, Arg("A snippet, expanded as if it stood at the end of the file or crate root.")
    ] = None
    line: Annotated[int | None, Arg("Expand only the calls on this line.", metavar="N")] = None
    column: Annotated[
        int | None,
        Arg(
            "Print only the innermost call at this column of the line; 0 for any.",
            metavar="N",
            terminal_only=True,
        ),
    ] = None
    item: Annotated[str | None, Arg("Show only this item, such as `net::Socket::bind`.", metavar="PATH")] = (
        None
    )
    only: Annotated[tuple[str, ...], Arg("Expand only this macro, or this crate's.", metavar="NAME")] = ()
    skip: Annotated[
        tuple[str, ...], Arg("Leave this macro, or this crate's, as a call.", metavar="NAME")
    ] = ()
    depth: Annotated[int | None, Arg("Stop after this many levels of expansion.", metavar="N")] = None
    trace: Annotated[
        bool, Arg("Show the steps instead: each rule that matched, its bindings and result.")
    ] = False
    diff: Annotated[bool, Arg("Show the change as a unified diff.")] = False
    stats: Annotated[
        bool, Arg("Show a table instead: each macro's calls, depth, lines and untaken rules.")
    ] = False
    html: Annotated[
        str | None, Arg("Also write a page on which a person can step through the expansion.", metavar="FILE")
    ] = None
    proc_macros: Annotated[
        bool, Arg("Also expand derives, attribute macros and other proc macros. This builds and runs them.")
    ] = False
    for_lookups: Annotated[
        bool,
        Arg("With `proc_macros`: show no code, but let search and read know what the package's macros make."),
    ] = False
    compiler: Annotated[
        bool, Arg("Show the compiler's own text instead, with std's derives. This builds the dependencies.")
    ] = False
    offset: Annotated[int | None, Arg("Start at this line of a long answer.", metavar="N")] = None
    readable: Annotated[
        bool, Arg("For reading, not compiling: every call in place, short paths, no lint attributes.")
    ] = False
    std: Annotated[bool, Arg("Open std's `macro_rules!` macros too, for reading. Needs rust-src.")] = False
    stdin: Annotated[bool, Arg("Read the file's unsaved text from standard input.", terminal_only=True)] = (
        False
    )
    watch: Annotated[bool, Arg("Print again on each save, until Ctrl-C.", terminal_only=True)] = False
    no_origin: Annotated[bool, Arg("Leave out the `/* <- name!(…) */` comments.", terminal_only=True)] = False
    package: Annotated[
        str | None, Arg("A member, or any package in the graph.", flags=("-p",), metavar="NAME[@VERSION]")
    ] = None
    lib: Annotated[bool, Arg("The package's library.")] = False
    bin: Annotated[str | None, Arg("This binary.", metavar="NAME")] = None
    example: Annotated[str | None, Arg("This example.", metavar="NAME")] = None
    test: Annotated[str | None, Arg("This integration test.", metavar="NAME")] = None
    bench: Annotated[str | None, Arg("This benchmark.", metavar="NAME", terminal_only=True)] = None
    tests: Annotated[bool, Arg("With `cfg(test)` and the dev-dependencies.")] = False
    manifest_path: Annotated[str | None, Arg("The Cargo.toml to start from.", metavar="PATH")] = None
    features: build_options.Features = ()
    all_features: build_options.AllFeatures = False
    no_default_features: build_options.NoDefaultFeatures = False
    target: build_options.Target = None
    cfg: build_options.Cfgs = ()
    edition: Annotated[
        Literal["2015", "2018", "2021", "2024"] | None,
        Arg("For code outside any package. Default: 2021.", metavar="YEAR"),
    ] = None
    offline: Annotated[bool, Arg("Never download a missing source.", terminal_only=True)] = False
