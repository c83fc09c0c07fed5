"""Gather the doc examples that call a crate's own macros into one test file."""

import json
import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from corpus.crates.compiler import UNSTABLE, Flags, Unit, rustc
from corpus.crates.package import DOC_EXAMPLES, SOCKETS, Package, called_macros, defined_macros
from corpus.rust import errors_by_line
from corpus.tools import run, toolchain, write

LIMIT = 80
ROUNDS = 8  # rustc stops after the first phase that finds errors

_EXTERN_CRATE = re.compile(r"(#\[macro_use[^\]]*\]\s*)?extern crate (\w+);")


class Example(NamedTuple):
    text: str
    macros: set[str]
    externs: dict[str, bool]  # crate -> whether it has #[macro_use]


def gather(package: Package, source: Path, scratch: Path) -> tuple[Unit | None, int]:
    """Write the file. Also says how many examples were dropped because they do not compile in it."""
    library = package.library
    own = defined_macros((source / library.root).parent)
    examples = _spread(
        [found for test in _extract(package, source) if (found := _example(test, library, own))]
    )
    wanted = len(examples)
    unit = Unit("test", DOC_EXAMPLES, f"{DOC_EXAMPLES}.rs", library.edition)
    for _ in range(ROUNDS):
        if not examples:
            break
        parts = [_header(examples, library, package.test_flags), *(example.text for example in examples)]
        write(source / unit.root, "".join(parts))
        check = ["--error-format=json", f"--emit=metadata={scratch / 'examples.rmeta'}"]
        answer = rustc(unit, package.test_flags, source, *check)
        if answer.ok:
            return unit, wanted - len(examples)
        starts = list(accumulate((part.count("\n") for part in parts), initial=1))[1:]
        broken = {bisect_right(starts, line) - 1 for line in errors_by_line(answer.stderr, unit.root)}
        examples = [example for index, example in enumerate(examples) if index not in broken]
    return None, wanted


def _extract(package: Package, source: Path) -> list[Any]:
    flags = package.library_flags
    command = [*flags.arguments(package.library), "-Zunstable-options", "--output-format=doctest"]
    answer = run([toolchain("rustdoc"), *command], source, flags.env | UNSTABLE)
    return json.loads(answer.stdout)["doctests"] if answer.ok and answer.stdout else []


def _example(test: Any, library: Unit, own: set[str]) -> Example | None:
    attributes, code = test["doctest_attributes"], test["doctest_code"]
    if not code or attributes["ignore"] != "None" or attributes["compile_fail"]:
        return None
    wrapper = code["wrapper"] or {"before": "", "after": ""}
    text = code["crate_level"] + wrapper["before"] + code["code"] + wrapper["after"]
    macros = own.intersection(called_macros(text))
    if not macros:
        return None
    externs = {name: bool(macro_use) for macro_use, name in _EXTERN_CRATE.findall(text)}
    # Macros can only be imported at the root. A plain `extern crate` stays, for relative paths.
    text = _EXTERN_CRATE.sub(r"extern crate \2;", text)
    if not (attributes["no_run"] or attributes["test_harness"] or SOCKETS.search(text)):
        should_panic = "#[should_panic] " if attributes["should_panic"] else ""
        passes = "assert!(::std::process::Termination::report(main()) == ::std::process::ExitCode::SUCCESS)"
        text += f"\n#[test] {should_panic}fn example() {{ {passes} }}"
    return Example(f"// {test['name']}\nmod MODULE {{\n{text}\n}}\n", macros, externs)


def _spread(examples: list[Example]) -> list[Example]:
    """Up to the limit: every macro's first example before any macro's second."""
    seen: Counter[str] = Counter()
    turns = []
    for example in examples:
        turns.append(min(seen[name] for name in example.macros))
        seen.update(example.macros)
    chosen = sorted(sorted(range(len(examples)), key=turns.__getitem__)[:LIMIT])
    return [
        examples[index]._replace(text=examples[index].text.replace("mod MODULE", f"mod example_{index}", 1))
        for index in chosen
    ]


def _header(examples: list[Example], library: Unit, flags: Flags) -> str:
    macro_use = {library.crate_name: False}
    for example in examples:
        for name, imports in example.externs.items():
            if name in flags.externs or name in ("core", "alloc"):
                macro_use[name] = macro_use.get(name, False) or imports
    return "".join(
        f"{'#[macro_use] ' * imports}extern crate {name};\n" for name, imports in macro_use.items()
    )
