"""Compare the API index with rustdoc JSON, or score search on realistic queries."""

import argparse
from contextlib import closing
from pathlib import Path

from corpus.api import partial, search_scores
from corpus.api.comparison import compare
from corpus.api.expected import Expected
from corpus.api.rustdoc_reference import (
    MACRO_HEAVY,
    PINNED,
    WIDE,
    RustdocReferences,
    library_in,
    make_workspace,
    pinned_workspace,
)
from corpus.crates import pins
from grammar.errors import CbhError
from plugin.operation import Context
from plugin.proc_macros.toolchain_runner import ToolchainRunner
from resolver.api.library import NO_STD_SOURCE, ApiCrate
from resolver.api.proc_macro_runs import in_reach, run_in, with_outputs

_RECALL = 0.99
_TOP_THREE = 0.95


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "crates",
        nargs="*",
        metavar="CRATE",
        help="only these of the pinned workspace; or others, each as NAME@VERSION",
    )
    parser.add_argument("--wide", action="store_true", help="the second workspace, whose features are on")
    parser.add_argument("--macro-heavy", action="store_true", help="the third, with web-sys and async-openai")
    parser.add_argument("--proc-macros", action="store_true", help="run the crates' proc macros first")
    parser.add_argument(
        "--partial",
        type=int,
        metavar="N",
        help="instead, read N items of each crate from a partial index too",
    )
    parser.add_argument(
        "--queries",
        nargs="*",
        choices=[pins_file.stem for pins_file in search_scores.SETS],
        help="score search instead, in these workspaces or in all; needs rust-src",
    )
    parser.add_argument(
        "--lines", type=int, default=5, metavar="N", help="faults to show for each crate or list"
    )


def _after_proc_macros(crate: ApiCrate) -> ApiCrate:
    """The answers are then those of a read-only look-up, from what the run has stored."""
    library = crate.library
    with closing(ToolchainRunner(library.workspace, Context(library.workspace.directory))) as runner:
        library.runner = runner
        run_in(library, in_reach(library, [crate]))
    library.release()
    for failure in with_outputs(crate).index.macro_failures:
        print(f"  not run: {failure}")
    return with_outputs(crate)


def _compare(folder: Path, names: list[str], lines: int, proc_macros: bool) -> int:
    library, references = library_in(folder, cfg=("doc",)), RustdocReferences(folder)  # as rustdoc sets it
    crates = [library.named(name) for name in names] or library.direct
    references.make(crates)
    verdicts = []
    for crate in crates:
        verdict = compare(_after_proc_macros(crate) if proc_macros else crate, Expected(references))
        verdicts.append(verdict)
        references.forget()
        library.release()
        print(f"{verdict.crate}: {verdict.expected - len(verdict.missed)} of {verdict.expected}", flush=True)
        for title in ("missed", "invented", "undecided", "missed_impls", "invented_impls"):
            if faults := getattr(verdict, title):
                print(f"  {len(faults)} {title.replace('_', ' ')}: {', '.join(faults[:lines])}")
    expected, offered = sum(one.expected for one in verdicts), sum(one.offered for one in verdicts)
    found = expected - sum(len(one.missed) for one in verdicts)
    invented, undecided = (
        sum(len(one.invented) for one in verdicts),
        sum(len(one.undecided) for one in verdicts),
    )
    print(f"{len(crates)} crates: {found} of {expected} public paths read ({found / max(expected, 1):.2%})")
    print(
        f"of {offered} names offered, {invented} are invented and {undecided} wait for a build script's cfg"
    )
    impls = sum(one.impls for one in verdicts)
    missed_impls = sum(len(one.missed_impls) for one in verdicts)
    made, false = sum(one.made_impls for one in verdicts), sum(len(one.invented_impls) for one in verdicts)
    print(f"{impls - missed_impls} of {impls} traits of types are known")
    print(f"of {made} that proc macros gave, {false} are invented")
    return int(found < _RECALL * expected or invented + false > 0)


def _compare_partial(folder: Path, names: list[str], count: int, lines: int) -> int:
    library = library_in(folder)
    asked = differing = 0
    for name in names or [crate.name for crate in library.direct]:
        paths = partial.sampled_paths(library, name, count)
        library.release()
        found = list(partial.differences(folder, name, paths))
        wrong = len({one.path for one in found})
        asked, differing = asked + len(paths), differing + wrong
        print(f"{name}: {len(paths) - wrong} of {len(paths)}", flush=True)
        for one in found[:lines]:
            print(f"  {one}")
    print(f"{asked - differing} of {asked} answers are the same from a partial index")
    return int(differing > 0)


def _score(workspaces: list[str], lines: int) -> int:
    shares = {}
    for pins_file, paths in search_scores.SETS.items():
        if workspaces and pins_file.stem not in workspaces:
            continue
        library = library_in(pinned_workspace(pins_file))
        if not library.workspace.sysroot:
            raise CbhError(NO_STD_SOURCE)
        for path in paths:
            asked = search_scores.load(path)
            failed = search_scores.failures(library, asked)
            shares[path] = 1 - len(failed) / len(asked)
            print(f"{path.name}: {len(asked) - len(failed)} of {len(asked)} in the first three", flush=True)
            for line in failed[:lines] if path != search_scores.FRESH else ():  # those stay unseen
                print(f"  {line}")
    return int(shares.get(search_scores.PLAIN, 1) < _TOP_THREE)


def run(arguments: argparse.Namespace) -> int:
    if arguments.queries is not None:
        return _score(arguments.queries, arguments.lines)
    names = arguments.crates
    if any("@" in name for name in names):
        others = map(pins.parse, names)
        folder = make_workspace("others", "".join(f'{pin.name} = "={pin.version}"\n' for pin in others))
        names = []
    else:
        folder = pinned_workspace(
            WIDE if arguments.wide else MACRO_HEAVY if arguments.macro_heavy else PINNED
        )
    if arguments.partial:
        return _compare_partial(folder, names, arguments.partial, arguments.lines)
    return _compare(folder, names, arguments.lines, arguments.proc_macros)
