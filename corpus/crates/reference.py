"""The unexpanded run of a crate, made once and kept: what the expanded crate has to reproduce."""

import hashlib
import json
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from corpus.crates import doc_examples, downstream, package, run_application, run_tests
from corpus.crates.doc_examples import Example
from corpus.crates.package import CargoBuild
from corpus.crates.pins import Pin
from corpus.crates.rustc_unit import CompilationUnit, Flags, macro_uses, rustc
from corpus.processes import CACHE, read, rustc_says, write
from grammar.errors import CbhError

FORMAT = 2  # raise it when a change here or in the selection rules makes kept references wrong
TEST_BINARIES = 8
TEST_BINARY_BYTES = 24_000_000  # size stands for compile time, and is the same on every run
LIBRARY_TEST_SECONDS = 2.0  # for one binary
APPLICATION_TEST_SECONDS = 15.0  # each test may start the program

DROPPED = "example does not compile unexpanded"

_PROC_MACRO = re.compile(r"#\[proc_macro\](?:\s*(?:#\[.*\]|//.*))*\s*pub fn (\w+)")


class UnitReference(NamedTuple):
    unit: CompilationUnit
    flags: Flags
    uses: dict[str, int]
    names: list[str] | None  # every test in the binary; None for what is only compiled
    expected: dict[str, str | None]  # the output of each test, or of a program by its command line


class Reference(NamedTuple):
    units: list[UnitReference]  # each after those that it needs
    excluded_tests: dict[str, int]
    excluded_units: dict[str, str]
    proc_macros: list[str]
    proc_macro_words: list[str]  # the names that a proc macro of this build could put in its output
    examples: int  # doc examples that compile


def folder_of(pin: Pin, test_limit: int) -> Path:
    inputs = (
        FORMAT,
        sorted(pin.features),
        pin.run_tests,
        test_limit,
        pin.runs,
        pin.env,
        rustc_says("-vV"),
    )
    name = f"{pin.name}-{pin.version}" + (f"-from-{pin.caller}" if pin.caller else "")
    name += "-proc-macros" if pin.has_proc_macros else ""
    return CACHE / "crates" / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:6]}"


def test_binary(pin: Pin, unit: CompilationUnit, flags: Flags, folder: Path) -> run_tests.Binary:
    private = run_application.private_folders(folder / "output") if pin.is_application else {}
    return run_tests.Binary(unit.executable(folder / "output"), folder / "source", flags.env | private)


def obtain(pin: Pin, folder: Path, test_limit: int) -> Reference:
    kept = folder / "reference.json"
    if kept.exists():
        reference = _decode(json.loads(read(kept)))
        libraries = {path for each in reference.units for path in each.flags.externs.values() if path}
        if all(Path(path).exists() for path in libraries):
            return reference
    shutil.rmtree(folder, ignore_errors=True)
    reference = _make(pin, folder, test_limit)
    shutil.rmtree(folder / "output", ignore_errors=True)  # so that no trial can start an unexpanded program
    write(kept, json.dumps(reference))
    return reference


def _decode(fields: Any) -> Reference:
    units = [UnitReference(CompilationUnit(*unit), Flags(*flags), *rest) for unit, flags, *rest in fields[0]]
    return Reference(units, *fields[1:])


def _make(pin: Pin, folder: Path, test_limit: int) -> Reference:
    if pin.caller:
        published = package.fetch(pin, folder / "fetch")
        if not downstream.exports_macros(published):
            return Reference([], {}, {}, [], [], 0)
        built, examples = downstream.prepare(pin, published, folder / "source")
        maker = _Maker(pin, folder, built)
        maker.add_examples(examples, pin.caller)
        return maker.reference()

    built, tests = package.prepare(pin, folder / "source", test_limit)
    maker = _Maker(pin, folder, built)
    for unit, flags in built.flags.items():
        maker.add_product(unit, flags)
    for unit, flags in built.flags.items() if pin.builds_tests else ():
        maker.add_test(unit.with_tests())
        if not pin.is_application:
            maker.add_own_examples(unit, flags)
    sizes: list[int] = []
    for test in tests:
        if len(sizes) < test_limit and sum(sizes) < TEST_BINARY_BYTES * test_limit / TEST_BINARIES:
            sizes += filter(None, [maker.add_test(test)])
    return maker.reference()


class _Maker:
    def __init__(self, pin: Pin, folder: Path, built: CargoBuild) -> None:
        self.pin, self.folder, self.built = pin, folder, built
        self.source, self.output = folder / "source", folder / "output"
        (self.output / "deps").mkdir(parents=True)
        self.units: list[UnitReference] = []
        self.excluded_tests: Counter[str] = Counter()
        self.excluded_units: dict[str, str] = {}
        self.examples = 0

    def add_product(self, unit: CompilationUnit, flags: Flags) -> None:
        expected: dict[str, str | None] = {}
        if unit.kind == "bin":
            program = unit.executable(self.output)
            shutil.copy(self.built.executable(unit), program)
            expected = run_application.steady_transcripts(self.pin, program, self.source)
        uses = macro_uses(unit, flags, self.source, self.output).calls
        self.units.append(UnitReference(unit, flags, uses, None, expected))

    def add_own_examples(self, library: CompilationUnit, flags: Flags) -> None:
        for_rustdoc = flags._replace(externs=self.built.test_flags.externs | flags.externs)
        try:
            examples = doc_examples.extract(library, for_rustdoc, self.source, self.pin.has_proc_macros)
        except CbhError as error:
            self.excluded_units["doc examples"] = str(error)[:200]
        else:
            self.add_examples(doc_examples.spread(examples), library.edition)

    def add_examples(self, examples: list[Example], edition: int) -> None:
        unit, self.examples, self.excluded_tests[DROPPED] = doc_examples.gather(
            examples, edition, self.built.test_flags, self.source, self.output
        )
        if unit and not self.add_test(unit):
            self.excluded_tests[DROPPED], self.examples = len(examples), 0

    def add_test(self, unit: CompilationUnit) -> int:
        """The size of the unit's binary, or 0 if it is of no use."""
        started = [each for each in self.built.flags if each.kind == "bin"]
        flags = self.built.test_flags.for_tests_of(unit, started, self.output)
        binary = test_binary(self.pin, unit, flags, self.folder)
        answer = rustc(unit, flags, self.source, "--error-format=short", "-o", str(binary.path))
        if not answer.ok:
            self.excluded_units[unit.label] = answer.stderr.partition("\n")[0][:200] or "too slow to compile"
            return 0
        names = binary.names()
        uses = macro_uses(unit, flags, self.source, self.output).calls
        if not names and (not uses or unit.kind != "test"):
            return 0
        expected: dict[str, str | None] = {}
        if self.pin.run_tests:
            seconds = APPLICATION_TEST_SECONDS if self.pin.is_application else LIBRARY_TEST_SECONDS
            expected, excluded = run_tests.steady_tests(binary, names, seconds)
        else:
            excluded = Counter({"only compiled": len(names)})
        self.excluded_tests.update(excluded)
        self.units.append(UnitReference(unit, flags, uses, names, expected))
        return binary.path.stat().st_size

    def reference(self) -> Reference:
        roots = self.built.proc_macro_roots()
        text = "\n".join(read(path) for root in roots for path in root.parent.rglob("*.rs"))
        words = set(re.findall(r"\w+", re.sub(r"(?m)^\s*//.*", "", text)))
        proc_macros = sorted(set(_PROC_MACRO.findall(text)))
        excluded = +self.excluded_tests, self.excluded_units
        return Reference(self.units, *excluded, proc_macros, sorted(words), self.examples)
