"""Expand every unit of a crate, compile the result, and hold it to the reference run."""

import hashlib
import json
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from corpus.crates import reference, run_application, run_tests
from corpus.crates.pins import Pin
from corpus.crates.reference import Reference, UnitReference
from corpus.crates.rustc_unit import CompilationUnit, Flags, macro_uses, rustc
from corpus.processes import read, write
from corpus.run_expander import ExpanderRun, expand
from corpus.rust_text import STD_MACROS, MacrosInText, last_segment
from grammar.errors import CbhError

TRIES = 3  # a test that draws random inputs may fail once in either version
OUTPUT_TRIES = 30  # the reference may have taken a random order for a steady one
TEST_SECONDS = 120
TRIAL_FORMAT = 3  # raise it when a change here makes kept trials wrong

# The expander's other statuses are reasons for which a call of a `macro_rules!` macro stays.
_NOT_STAYING = ("expanded", "std", "inactive", "proc-macro")

Expander = Callable[[Pin, CompilationUnit, Path], ExpanderRun]


def expand_unit(
    pin: Pin, unit: CompilationUnit, source: Path, json_only: bool = False, proc_macros: bool = False
) -> ExpanderRun:
    target = {
        "test": ["--test", unit.name],
        "unit-tests": ["--lib", "--tests"],
        "bin": ["--bin", unit.name],
        "bin-tests": ["--bin", unit.name, "--tests"],
    }.get(unit.kind, ["--lib"])
    features = ["--features", ",".join(pin.features)] if pin.features and not pin.caller else []
    target += ["--proc-macros"] if proc_macros else []
    return expand(["--manifest-path", source / "Cargo.toml", *target, *features], source, json_only=json_only)


def leave_unit(pin: Pin, unit: CompilationUnit, source: Path) -> ExpanderRun:
    """The control: no expansion at all, honestly reported. Every crate must pass, with no call expanded."""
    names = {name for path in source.rglob("*.rs") for name in re.findall(r"\w+", read(path))}
    return ExpanderRun(True, read(source / unit.root), [], {}, sorted(names), [])


class JudgeOptions(NamedTuple):
    expander: Expander = expand_unit
    check_only: bool = False
    reuse: bool = True
    test_limit: int = reference.TEST_BINARIES
    proc_macros: bool = False  # a unit fails if one is left


class Trial(NamedTuple):
    """What the compiler and the tests say of one expanded text."""

    failure: str = ""  # the kind, or nothing
    detail: str = ""
    uses: dict[str, int] | None = None  # None when the unit did not get that far
    written: dict[str, int] | None = None
    tests: tuple[str, ...] = ()  # those that differ


class UnitResult(NamedTuple):
    label: str
    file: str
    failure: str
    detail: str
    failing_tests: list[str]
    reported: list[str]  # the expander's own diagnostics
    tests: int  # compared with the reference
    calls: int  # in the original, by rustc's count
    left: int
    left_written: dict[str, int]
    left_nested: dict[str, int]  # all that rustc still expands in a unit with such calls
    from_proc_macros: int
    written_expanded: int  # of the calls that a person wrote, by the expander's count
    staying: dict[str, int]  # the rest of those, by macro and reason
    expander_counts: dict[str, int]
    expander_seconds: float


class CrateResult(NamedTuple):
    pin: Pin
    edition: int
    units: list[UnitResult]
    excluded_tests: dict[str, int]
    excluded_units: dict[str, str]
    seconds: float
    examples: int = 0
    error: str = ""  # there is no reference run

    @property
    def failures(self) -> list[UnitResult]:
        return [unit for unit in self.units if unit.failure]

    @property
    def verdict(self) -> str:
        if self.error:
            return "no reference"
        return "fail" if self.failures else "pass"

    @property
    def is_empty(self) -> bool:
        """A crate with no example that calls a macro of its own gives another crate nothing to call."""
        return not (self.units or self.error or self.excluded_tests)


def with_reference(
    pin: Pin, test_limit: int, use: Callable[[Reference, Path], list[UnitResult]]
) -> CrateResult:
    started = time.monotonic()
    folder = reference.folder_of(pin, test_limit)
    with FileLock(f"{folder}.lock"):
        try:
            original = reference.obtain(pin, folder, test_limit)
        except CbhError as error:
            return CrateResult(pin, 0, [], {}, {}, 0, error=str(error))
        units = use(original, folder)
    excluded = original.excluded_tests, original.excluded_units
    edition = pin.caller or original.units[0].unit.edition
    return CrateResult(pin, edition, units, *excluded, time.monotonic() - started, original.examples)


def judge(pin: Pin, options: JudgeOptions) -> CrateResult:
    return with_reference(pin, options.test_limit, lambda *found: _Judge(pin, options, *found).results())


class _Judge:
    def __init__(self, pin: Pin, options: JudgeOptions, original: Reference, folder: Path) -> None:
        self.pin, self.options, self.original, self.folder = pin, options, original, folder
        self.source, self.output = folder / "source", folder / "output"
        self.expansions: dict[CompilationUnit, ExpanderRun] = {}
        self.seconds: dict[CompilationUnit, float] = {}
        self.texts: dict[CompilationUnit, str] = {}
        self.products: dict[CompilationUnit, Path] = {}

    def results(self) -> list[UnitResult]:
        (self.output / "deps").mkdir(parents=True, exist_ok=True)
        trials = self._expand_all()
        for each in self.original.units:
            if each.unit not in trials:
                blocked = any(trials[other.unit].uses is None for other in self._needed(each.unit))
                trials[each.unit] = Trial() if blocked else self._remembered_trial(each)
        return [self._result(each, trials[each.unit]) for each in self.original.units]

    def _needed(self, unit: CompilationUnit) -> list[UnitReference]:
        return [each for each in self.original.units if unit.needs(each.unit)]

    def _expand_all(self) -> dict[CompilationUnit, Trial]:
        """Write each unit's text, definitions emptied. Returns the units that fail before any compile."""
        failed, sources = {}, {}
        for unit in (each.unit for each in self.original.units):
            started = time.monotonic()
            try:
                expansion = self.expansions[unit] = self.options.expander(self.pin, unit, self.source)
                self.seconds[unit] = time.monotonic() - started
                write(self.output / f"{unit.label}.json", json.dumps(expansion._asdict(), indent=1))
                write(self._file(unit), expansion.text)
                sources[unit] = MacrosInText(expansion.text, unit.edition)
            except CbhError as error:
                failed[unit] = Trial("no output", str(error))
        for unit, source in sources.items():
            # Exported macros also serve the calls left in the tests, and those that proc macros make.
            callers = self.expansions.values() if unit.is_library else [self.expansions[unit]]
            keep = {name for caller in callers for name in caller.kept_macros}
            generated = [file for each in sources for file in self._generated_modules(each, self.source)]
            words = [name for file in generated for name in MacrosInText(read(file), unit.edition).calls]
            self.texts[unit] = source.emptied(
                keep | source.needed_by([*self.original.proc_macro_words, *words])
            )
            write(self._file(unit), self.texts[unit])
        return failed

    def _generated_modules(self, unit: CompilationUnit, tree: Path) -> list[Path]:
        """The files of a folder that a proc macro is given by name, and may make modules of."""
        folders = re.findall(r'\w!\("(\w[\w/]*)"\)', self.expansions[unit].text)
        return [file for folder in set(folders) for file in sorted((tree / folder).glob("*.rs"))]

    def _tree(self, unit: CompilationUnit) -> Path:
        """A copy of the package in which the unit's text replaces its root file."""
        tree = self.folder / ("expanded-unit-tests" if unit.is_test and unit.kind != "test" else "expanded")
        if not tree.exists():
            shutil.copytree(self.source, self.folder / "copy", dirs_exist_ok=True).rename(tree)
        return tree

    def _file(self, unit: CompilationUnit) -> Path:
        return self._tree(unit) / unit.root

    def _remembered_trial(self, each: UnitReference) -> Trial:
        unit = each.unit
        inputs = [self.texts[unit], *(self.texts[other.unit] for other in self._needed(unit))]
        left = ["no proc macros"] if self.options.proc_macros else []
        digest = hashlib.sha256(json.dumps([TRIAL_FORMAT, *inputs, *left]).encode()).hexdigest()
        record = self.output / f"{unit.label}.trial"
        if self.options.reuse and record.exists():
            old_digest, only_checked, fields = json.loads(read(record))
            if old_digest == digest and only_checked <= self.options.check_only:
                return Trial(*fields)
        trial = self._trial(each)
        if trial.failure != "differs":  # which a busy machine can cause
            write(record, json.dumps([digest, self.options.check_only, trial]))
        return trial

    def _compile(self, each: UnitReference) -> Path:
        unit, flags, emit = each.unit, self._flags(each), "link"
        if unit in self.products:
            return self.products[unit]
        if unit.kind == "proc-macro":  # cargo knows what a shared library is called here
            name = Path(self.original.units[-1].flags.externs.get(unit.crate_name, "macros")).name
            product = self.output / name
        elif self.options.check_only:
            product = self.output / f"lib{unit.crate_name if unit.is_library else 'unit'}.rmeta"
            emit = "metadata"
        else:
            library = self.output / f"lib{unit.crate_name}.rlib"
            product = library if unit.is_library else unit.executable(self.output)
        # The metadata keeps this copy apart from a published one that a dev-dependency brings.
        answer = rustc(unit, flags, self._tree(unit), "-Cmetadata=expanded", f"--emit={emit}={product}")
        write(self.output / f"{unit.label}.log", answer.stderr)
        if not answer.ok:
            raise CbhError(answer.stderr or "rustc ran out of time")
        self.products[unit] = product
        return product

    def _flags(self, each: UnitReference) -> Flags:
        """With the expanded library in place of the original. The expanded programs are built too."""
        built = {other.unit: self._compile(other) for other in self._needed(each.unit)}
        expanded = {unit.crate_name: str(product) for unit, product in built.items() if unit.is_library}
        return each.flags._replace(externs=each.flags.externs | expanded)

    def _trial(self, each: UnitReference) -> Trial:
        unit, tree = each.unit, self._tree(each.unit)
        try:
            flags = self._flags(each)
            product = self._compile(each)
        except CbhError as error:
            return Trial("does not compile", str(error)[:20_000])
        uses, attributes, files = macro_uses(unit, flags, tree, self.output)
        written: Counter[str] = Counter()
        generated = {file.resolve() for file in self._generated_modules(unit, tree)}
        files = [file for file in files if file.resolve() not in generated]
        for file in files if uses.keys() - self.original.proc_macros else ():
            written += MacrosInText(read(file), unit.edition).calls
        differences = {} if self.options.check_only else self._run(each, product)
        detail = "\n\n".join(f"{name} {what}" for name, what in differences.items())
        if self.options.proc_macros and not differences:
            left = [*attributes, *uses.keys() & self.original.proc_macros]
            if left:
                return Trial("proc macros left", ", ".join(left), uses, written & uses)
        return Trial("differs" if differences else "", detail, uses, written & uses, tuple(differences))

    def _run(self, each: UnitReference, product: Path) -> dict[str, str]:
        """What differs, by the name of the test or by the program's command line."""
        if each.unit.is_test:
            differences = differing_tests(
                reference.test_binary(self.pin, each.unit, each.flags, self.folder), each
            )
            if not differences:
                product.unlink()
            return differences
        return run_application.differences(self.pin, product, self.source, each.expected)

    def _result(self, each: UnitReference, trial: Trial) -> UnitResult:
        def declarative(counts: dict[str, int] | None) -> dict[str, int]:
            others = STD_MACROS.union(self.original.proc_macros)
            return {name: n for name, n in (counts or {}).items() if name not in others}

        expansion = self.expansions.get(each.unit, ExpanderRun(False, "", [], {}, [], []))
        calls, remaining = (sum(declarative(uses).values()) for uses in (each.uses, trial.uses))
        written = declarative(trial.written)
        admitted = {last_segment(call["name"]) for call in expansion.calls if call["status"] != "expanded"}
        hidden = sorted(written.keys() - admitted - set(map(last_segment, expansion.kept_macros)))
        if hidden and not trial.failure:
            trial = trial._replace(failure="calls left unreported", detail=", ".join(hidden))
        # With no call left in the text, those that rustc still sees are made by proc macros.
        left = calls if trial.uses is None else remaining if written else 0
        compared = trial.uses is not None and not self.options.check_only
        statuses = [(last_segment(call["name"]), call["status"]) for call in expansion.calls]
        if trial.uses is None:
            statuses = [(name, "not compiled" if was == "expanded" else was) for name, was in statuses]
        return UnitResult(
            label=each.unit.label,
            file=str(self._file(each.unit)),
            failure=trial.failure,
            detail=trial.detail,
            failing_tests=list(trial.tests),
            reported=expansion.messages(),
            tests=len(each.expected) if compared else 0,
            calls=calls,
            left=left,
            left_written=written,
            left_nested=declarative(trial.uses) if written else {},
            from_proc_macros=0 if written else remaining,
            written_expanded=sum(status == "expanded" for _, status in statuses),
            staying=dict(Counter(f"{name}! ({why})" for name, why in statuses if why not in _NOT_STAYING)),
            expander_counts=expansion.counts,
            expander_seconds=round(self.seconds.get(each.unit, 0), 2),
        )


def differing_tests(binary: run_tests.Binary, original: UnitReference) -> dict[str, str]:
    """What went wrong, by the name of the test."""
    try:
        names = binary.names()
    except CbhError as error:
        return {"the binary": f"does not start: {error}"}
    if names != original.names:
        odd = sorted(set(names) ^ set(original.names or ()))
        return {"the binary": f"has other tests; in only one of the two are {odd[:20]}"}
    pending = dict.fromkeys(original.expected, "did not run")
    for attempt in range(OUTPUT_TRIES):
        due = [name for name, what in pending.items() if attempt < TRIES or what.startswith("printed")]
        for name, outcome in binary.run(due, TEST_SECONDS).items():
            expected = original.expected[name]
            if outcome.status == "started":
                return {name: "hung or crashed"}
            if outcome.status != "ok":
                pending[name] = f"{outcome.status}\n{outcome.output[-1500:]}"
            elif expected not in (None, outcome.output):
                pending[name] = f"printed {outcome.output[:700]!r}\nand not {(expected or '')[:700]!r}"
            else:
                del pending[name]
    return pending
