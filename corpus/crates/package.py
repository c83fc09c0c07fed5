"""Fetch a published crate, copy it, and let cargo build what its tests depend on."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomli_w
from filelock import FileLock

from corpus.crates.pins import Pin
from corpus.crates.rustc_unit import CompilationUnit, Flags, UnitKind
from corpus.processes import BUILD_ENV, CACHE, EXE, checked, read, run, toolchain, write
from corpus.rust_text import is_std_macro
from grammar.errors import CbhError

DOC_EXAMPLES = "cbh_doc_examples"
PROBE = "cbh_probe"  # an empty test, whose rustc command serves for every other test

# Tests that need these start a compiler, take timings or speak HTTP. Without them they do not compile.
UNWANTED_DEV_DEPENDENCIES = {
    *("trybuild", "compiletest_rs", "macrotest", "ui_test", "trycmd", "skeptic", "version-sync"),
    *("criterion", "bencher", "divan", "iai"),
    *("reqwest", "ureq", "curl"),
}

SOCKETS = re.compile(r"Tcp|Udp|lookup_host|ToSocketAddrs")
_OTHER_HOST = re.compile(r'"(?!127\.|localhost:|0\.0\.0\.0:|\[::1?\]:)[\w.:\[\]-]+:\d+"')
CALL = re.compile(r"\b(\w+)!\s*[(\[{]")
_DEFINITION = re.compile(r"macro_rules!\s*(\w+)")


class CargoBuild(NamedTuple):
    flags: dict[CompilationUnit, Flags]  # of the library and the programs, in that order
    test_flags: Flags
    messages: list[Any]  # Cargo's

    def executable(self, program: CompilationUnit) -> Path:
        built = [each for each in self.messages if each.get("executable")]
        return next(Path(each["executable"]) for each in built if each["target"]["name"] == program.name)

    def proc_macro_roots(self) -> list[Path]:
        targets = [each["target"] for each in self.messages if each["reason"] == "compiler-artifact"]
        return sorted({Path(target["src_path"]) for target in targets if target["kind"] == ["proc-macro"]})


def prepare(pin: Pin, source: Path, test_limit: int) -> tuple[CargoBuild, list[CompilationUnit]]:
    """Also gives the integration tests, the most telling first."""
    shutil.copytree(fetch(pin, source.with_name("fetch")), source)
    (source / "Cargo.lock").unlink(missing_ok=True)  # the newest dependencies are the ones that crates share
    for settings in (".cargo", "rust-toolchain", "rust-toolchain.toml"):
        if (source / settings).exists():
            (source / settings).rename(source / f"{settings}.unused")
    manifest = tomli.loads(read(source / "Cargo.toml"))
    manifest["workspace"] = {}
    write(source / "Cargo.toml", tomli_w.dumps(manifest))
    products, tests = _targets(pin, source, manifest, test_limit)

    _keep_only_targets(source, manifest, products, tests)
    text = "\n".join(read(path) for path in _compiled_files(source, products, tests))
    wanted = _dev_dependencies(manifest) - UNWANTED_DEV_DEPENDENCIES if pin.builds_tests else set()
    # The output of NAME_derive names NAME, though the tests may not.
    kept = {name for name in wanted if names_crate(text, name) or names_crate(text, f"{name}_derive")}
    while True:
        keep_only_dev_dependencies(manifest, kept)
        write(source / "Cargo.toml", tomli_w.dumps(manifest))
        try:
            return build(source, products, ["--features", ",".join(pin.features)]), tests
        except CbhError as error:
            if not kept:
                raise
            # Go on without the dev-dependency that does not build, or without all if it is not plain which.
            kept -= kept.intersection(re.findall(r"could not compile `([\w-]+)`", str(error))) or set(kept)


def called_macros(text: str) -> Counter[str]:
    """The macros outside std that a text seems to call: enough to rank tests and examples."""
    return Counter(name for name in CALL.findall(text) if not is_std_macro(name))


def defined_macros(folder: Path) -> set[str]:
    return {name for path in folder.rglob("*.rs") for name in _DEFINITION.findall(read(path))}


def metadata(folder: Path, *args: str) -> Any:
    return json.loads(
        checked(run(["cargo", "metadata", "--format-version=1", *args], folder), "cargo metadata")
    )


def fetch(pin: Pin, folder: Path) -> Path:
    stub = {
        "package": {"name": "cbh-fetch", "edition": "2024"},
        "dependencies": {pin.name: {"version": f"={pin.version}", "default-features": False}},
        "workspace": {},
    }
    write(folder / "Cargo.toml", tomli_w.dumps(stub))
    write(folder / "src" / "lib.rs", "")
    if pin.is_application:  # `cargo metadata` leaves out a dependency that has no library
        checked(run(["cargo", "info", str(pin)], folder), "cargo info")
        shutil.rmtree(folder)
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        for unpacked in home.glob(f"registry/src/*/{pin.name}-{pin.version}"):
            return unpacked
        raise CbhError(f"Cargo did not unpack {pin} under {home}")
    packages = metadata(folder, "--filter-platform=host-tuple")["packages"]
    shutil.rmtree(folder)
    for package in packages:
        if (package["name"], package["version"]) == (pin.name, pin.version):
            return Path(package["manifest_path"]).parent
    raise CbhError(f"{pin} has no library")


def unit_of(target: Any, source: Path) -> CompilationUnit:
    root = Path(target["src_path"]).relative_to(source).as_posix()
    kind: UnitKind = "lib" if target["kind"][0] in ("rlib", "cdylib", "staticlib") else target["kind"][0]
    return CompilationUnit(kind, target["name"], root, int(target["edition"]))


def _targets(
    pin: Pin, source: Path, manifest: dict[str, Any], test_limit: int
) -> tuple[list[CompilationUnit], list[CompilationUnit]]:
    own_harness = {test.get("name") for test in manifest.get("test", []) if not test.get("harness", True)}
    products, tests = [], []
    for target in metadata(source, "--no-deps")["packages"][0]["targets"]:
        unit = unit_of(target, source)
        if unit.is_library or (unit.kind == "bin" and pin.is_application):
            products.append(unit)
        elif unit.kind == "test" and unit.name not in own_harness and (source / unit.root).is_file():
            text = read(source / unit.root)
            if pin.builds_tests and not (SOCKETS.search(text) and _OTHER_HOST.search(text)):
                tests.append(unit)
    products.sort(key=lambda unit: not unit.is_library)
    own = defined_macros((source / products[0].root).parent)

    def rank(test: CompilationUnit) -> tuple[int, int, int]:
        text = read(source / test.root)
        called = called_macros(text)
        return sum(called[name] for name in own), len(called), len(text)

    # Some will not compile from the archive, so take more candidates than are wanted.
    return products, sorted(tests, key=rank, reverse=True)[: 3 * test_limit]


def _keep_only_targets(
    source: Path, manifest: dict[str, Any], products: list[CompilationUnit], tests: list[CompilationUnit]
) -> None:
    for table in ("bin", "bench", "example", "profile", "lints"):
        manifest.pop(table, None)
    manifest["package"] |= dict.fromkeys(("autobins", "autobenches", "autoexamples", "autotests"), False)
    manifest["package"].pop("default-run", None)
    manifest.get("lib", {}).pop("crate-type", None)
    manifest["bin"] = [{"name": each.name, "path": each.root} for each in products if each.kind == "bin"]
    manifest["test"] = [{"name": test.name, "path": test.root} for test in tests]
    for name in (PROBE, DOC_EXAMPLES):
        manifest["test"].append({"name": name, "path": f"{name}.rs"})
        write(source / f"{name}.rs", "")


def _compiled_files(
    source: Path, products: list[CompilationUnit], tests: list[CompilationUnit]
) -> list[Path]:
    return [
        *(path for each in products for path in (source / each.root).parent.rglob("*.rs")),
        *source.glob("tests/**/*.rs" if products[-1].kind == "bin" else "tests/*/**/*.rs"),
        *(source / test.root for test in tests),
    ]


def names_crate(text: str, package: str) -> bool:
    crate = package.replace("-", "_")
    return bool(re.search(rf"\b{crate}::|\b(?:crate|use) {crate}\b", text))


def tables(manifest: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [table.get(kind, {}) for table in (manifest, *manifest.get("target", {}).values())]


def _dev_dependencies(manifest: dict[str, Any]) -> set[str]:
    return {name for table in tables(manifest, "dev-dependencies") for name in table}


def keep_only_dev_dependencies(manifest: dict[str, Any], kept: set[str]) -> None:
    gone = _dev_dependencies(manifest) - kept
    for table in tables(manifest, "dev-dependencies"):
        for name in gone & table.keys():
            del table[name]
    gone = gone.difference(*tables(manifest, "dependencies"), *tables(manifest, "build-dependencies"))
    for entries in manifest.get("features", {}).values():
        entries[:] = [entry for entry in entries if "/" not in entry or entry.partition("/")[0] not in gone]


def _recorder() -> Path:
    program = CACHE / f"recorder{EXE}"
    with FileLock(CACHE / "recorder.lock"):
        if not program.exists():
            checked(
                run([toolchain("rustc"), "--edition=2021", Path(__file__).with_name("recorder.rs")], CACHE),
                "rustc",
            )
    return program


def build(source: Path, products: list[CompilationUnit], features: list[str]) -> CargoBuild:
    """Build the probe, and with it the products and all dependencies; keep the commands."""
    records = source.with_name("records")
    records.mkdir(exist_ok=True)
    roots = {f"{PROBE}.rs", *(unit.root for unit in products)}
    for root in roots:
        (source / root).touch()  # a unit that cargo finds fresh would leave no record
    env = {"RUSTC_WORKSPACE_WRAPPER": str(_recorder()), "CBH_RECORDS": str(records)}
    command = ["cargo", "build", "--message-format=json-render-diagnostics", "--test", PROBE, *features]
    printed = checked(run(command, source, env, timeout=3600), "cargo build")

    inherited = {**os.environ, **BUILD_ENV, **env}
    by_root: dict[Path, Flags] = {}
    for record in records.iterdir():
        arguments, variables = (part.split("\0") for part in read(record).split("\0\0"))
        added = dict(variable.split("=", 1) for variable in variables).items() - inherited.items()
        for root in roots & {Path(argument).as_posix() for argument in arguments}:
            by_root[Path(root)] = Flags.from_command(arguments, dict(sorted(added)))
    shutil.rmtree(records)
    flags = {unit: by_root[Path(unit.root)] for unit in products}
    return CargoBuild(
        flags, by_root[Path(f"{PROBE}.rs")], [json.loads(line) for line in printed.splitlines()]
    )
