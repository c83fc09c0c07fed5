"""The unexpanded run of a crate, made once and kept: what the expanded crate has to reproduce."""

import hashlib
import json
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from corpus.crates import doc_examples, libtest, package
from corpus.crates.compiler import Flags, Unit, macro_uses, rustc
from corpus.crates.pins import Pin
from corpus.tools import CACHE, EXE, read, rustc_says, write

FORMAT = 1  # raise it when a change here or in the selection rules makes kept references wrong
TEST_BINARIES = 8
TEST_BINARY_BYTES = 24_000_000  # size stands for compile time, and is the same on every run

_PROC_MACRO = re.compile(r"#\[proc_macro\](?:\s*(?:#\[.*\]|//.*))*\s*pub fn (\w+)")


class UnitReference(NamedTuple):
    unit: Unit
    flags: Flags
    uses: dict[str, int]
    names: list[str] | None  # every test in the binary; None for what is only compiled
    expected: dict[str, str | None]


class Reference(NamedTuple):
    units: list[UnitReference]  # the library first
    excluded_tests: dict[str, int]
    excluded_units: dict[str, str]
    proc_macros: list[str]
    proc_macro_words: list[str]  # the names that a proc macro of this build could put in its output


def folder_of(pin: Pin, test_limit: int) -> Path:
    inputs = (FORMAT, sorted(pin.features), pin.run_tests, test_limit, rustc_says("-vV"))
    return (
        CACHE / "crates" / f"{pin.name}-{pin.version}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:6]}"
    )


def obtain(pin: Pin, folder: Path, test_limit: int) -> Reference:
    kept = folder / "reference.json"
    if kept.exists():
        reference = _decode(json.loads(read(kept)))
        libraries = {path for each in reference.units for path in each.flags.externs.values() if path}
        if all(Path(path).exists() for path in libraries):
            return reference
    shutil.rmtree(folder, ignore_errors=True)
    reference = _make(pin, folder, test_limit)
    write(kept, json.dumps(reference))
    return reference


def _decode(fields: Any) -> Reference:
    units = [UnitReference(Unit(*unit), Flags(*flags), *rest) for unit, flags, *rest in fields[0]]
    return Reference(units, *fields[1:])


def _make(pin: Pin, folder: Path, test_limit: int) -> Reference:
    source, scratch = folder / "source", folder / "scratch"
    scratch.mkdir(parents=True)
    built = package.prepare(pin, source, test_limit)
    library = built.library
    uses, _ = macro_uses(library, built.library_flags, source, scratch)
    units = [UnitReference(library, built.library_flags, uses, None, {})]
    excluded_tests: Counter[str] = Counter()
    excluded_units: dict[str, str] = {}

    def add(unit: Unit) -> int:
        """The size of the unit's binary, or 0 if it is of no use."""
        flags = built.test_flags.for_tests_of(library, unit)
        binary = libtest.Binary(scratch / f"test{EXE}", source, flags.env)
        answer = rustc(unit, flags, source, "--error-format=short", "-o", str(binary.path))
        if not answer.ok:
            excluded_units[unit.label] = answer.stderr.partition("\n")[0][:200] or "too slow to compile"
            return 0
        names = binary.names()
        uses, _ = macro_uses(unit, flags, source, scratch)
        if not names and (not uses or unit.kind == "unit-tests"):
            return 0
        expected: dict[str, str | None] = {}
        if pin.run_tests:
            expected, excluded = libtest.steady_tests(binary, names)
        else:
            excluded = Counter({"only compiled": len(names)})
        excluded_tests.update(excluded)
        units.append(UnitReference(unit, flags, uses, names, expected))
        return binary.path.stat().st_size

    add(library._replace(kind="unit-tests"))
    examples, excluded_tests["example does not compile in the batch"] = doc_examples.gather(
        built, source, scratch
    )
    if examples:
        add(examples)
    sizes: list[int] = []
    for test in built.tests:
        if len(sizes) < test_limit and sum(sizes) < TEST_BINARY_BYTES * test_limit / TEST_BINARIES:
            sizes += filter(None, [add(test)])
    shutil.rmtree(scratch)

    text = "\n".join(
        read(path) for root in built.proc_macro_roots for path in Path(root).parent.rglob("*.rs")
    )
    words = set(re.findall(r"\w+", re.sub(r"(?m)^\s*//.*", "", text)))
    return Reference(
        units, +excluded_tests, excluded_units, sorted(set(_PROC_MACRO.findall(text))), sorted(words)
    )
