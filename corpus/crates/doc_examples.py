"""Gather the doc examples that call a crate's own macros into one test file."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from corpus.crates.package import CALL, DOC_EXAMPLES, SOCKETS, called_macros, defined_macros
from corpus.crates.rustc_unit import UNSTABLE, CompilationUnit, Flags, rustc
from corpus.processes import checked, run, toolchain, write
from corpus.rust_text import errors_by_line
from expander.std_names import COMPILER_ATTRIBUTES, STD_DERIVES

LIMIT = 80

_ATTRIBUTE = re.compile(r"#\[(?:derive\(([^)]*)|([\w:]+))")
_EXTERN_CRATE = re.compile(r"(#\[macro_use[^\]]*\]\s*)?extern crate (\w+);")


class Example(NamedTuple):
    text: str
    macros: set[str]
    externs: dict[str, bool]  # crate -> whether it has #[macro_use]


class Gathered(NamedTuple):
    unit: CompilationUnit | None
    kept: int
    dropped: int


def extract(
    library: CompilationUnit, flags: Flags, source: Path, has_proc_macros: bool = False
) -> list[Example]:
    """With `has_proc_macros`, also the examples that seem to call one, of any crate."""
    command = [*flags.arguments(library), "-Zunstable-options", "--output-format=doctest"]
    printed = checked(run([toolchain("rustdoc"), *command], source, flags.env | UNSTABLE), "rustdoc")
    own = defined_macros((source / library.root).parent)
    tests = json.loads(printed)["doctests"] if printed else []
    return [found for test in tests if (found := _example(test, library, own, has_proc_macros))]


def gather(examples: list[Example], edition: int, flags: Flags, source: Path, scratch: Path) -> Gathered:
    """Write the file, without the examples that do not compile in it."""
    unit = CompilationUnit("test", DOC_EXAMPLES, f"{DOC_EXAMPLES}.rs", edition)

    def blamed(some: list[Example]) -> set[int] | None:
        """The examples that rustc's errors point at, or None when all compile."""
        modules = [each.text.replace("mod MODULE", f"mod example_{n}", 1) for n, each in enumerate(some)]
        parts = [_header(some, edition, flags), *modules]
        write(source / unit.root, "".join(parts))
        check = ["--error-format=json", f"--emit=metadata={scratch / 'examples.rmeta'}"]
        answer = rustc(unit, flags, source, *check)
        starts = list(accumulate((part.count("\n") for part in parts), initial=1))[1:]
        lines = errors_by_line(answer.stderr, unit.root)
        return None if answer.ok else {bisect_right(starts, line) - 1 for line in lines} - {-1}

    kept = examples
    # Rustc stops after the first phase that finds errors, so this takes several rounds.
    while kept and (broken := blamed(kept)) is not None:
        if not broken:  # no error has a place in an example: drop the first that the file cannot take
            sizes = range(1, len(kept))
            broken = {bisect_left(sizes, True, key=lambda size: blamed(kept[:size]) is not None)}
        kept = [example for index, example in enumerate(kept) if index not in broken]
    return Gathered(unit if kept else None, len(kept), len(examples) - len(kept))


def _example(test: Any, library: CompilationUnit, own: set[str], has_proc_macros: bool) -> Example | None:
    attributes, code = test["doctest_attributes"], test["doctest_code"]
    if not code or attributes["ignore"] != "None" or attributes["compile_fail"]:
        return None
    wrapper = code["wrapper"] or {"before": "", "after": ""}
    text = code["crate_level"] + wrapper["before"] + code["code"] + wrapper["after"]
    macros = own.intersection(CALL.findall(text))
    if has_proc_macros:
        named = {word for found in _ATTRIBUTE.findall(text) for word in re.findall(r"\w+", " ".join(found))}
        macros |= named - STD_DERIVES - COMPILER_ATTRIBUTES | set(called_macros(text))
    if not macros:
        return None
    externs = {library.crate_name: False}
    externs |= {name: bool(macro_use) for macro_use, name in _EXTERN_CRATE.findall(text)}
    # Macros can only be imported at the root. A plain `extern crate` stays, for relative paths.
    text = _EXTERN_CRATE.sub(r"extern crate \2;", text)
    if not (attributes["no_run"] or attributes["test_harness"] or SOCKETS.search(text)):
        should_panic = "#[should_panic] " if attributes["should_panic"] else ""
        passes = "assert!(::std::process::Termination::report(main()) == ::std::process::ExitCode::SUCCESS)"
        text += f"\n#[test] {should_panic}fn example() {{ {passes} }}"
    return Example(f"// {test['name']}\nmod MODULE {{\n{text}\n}}\n", macros, externs)


def spread(examples: list[Example]) -> list[Example]:
    """Up to the limit: every macro's first example before any macro's second."""
    seen: Counter[str] = Counter()
    turns = []
    for example in examples:
        turns.append(min(seen[name] for name in example.macros))
        seen.update(example.macros)
    chosen = sorted(sorted(range(len(examples)), key=turns.__getitem__)[:LIMIT])
    return [examples[index] for index in chosen]


def _header(examples: list[Example], edition: int, flags: Flags) -> str:
    macro_use: dict[str, bool] = {}
    for example in examples:
        for name, imports in example.externs.items():
            if name in ("core", "alloc") or (name in flags.externs and (imports or edition == 2015)):
                macro_use[name] = macro_use.get(name, False) or imports
    return "".join(
        f"{'#[macro_use] ' if imports else ''}extern crate {name};\n" for name, imports in macro_use.items()
    )
