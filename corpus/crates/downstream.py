"""A package of a given edition that depends on a published crate, and is to hold its doc examples."""

import re
import shutil
from pathlib import Path
from typing import Any

import tomli
import tomli_w

from corpus.crates import doc_examples, package, pins
from corpus.crates.doc_examples import Example
from corpus.crates.package import DOC_EXAMPLES, PROBE, CargoBuild
from corpus.crates.pins import Pin
from corpus.crates.rustc_unit import CompilationUnit, Flags
from corpus.processes import read, write
from grammar.errors import CbhError

_EXPORT = re.compile(r"(?m)^\s*#\[(?:cfg_attr\(.*)?macro_export")
_FOR_DOCTESTS = re.compile(r"#\[cfg\([^\]]*\bdoctest\b[^;]*;")  # an item that only rustdoc compiles


def exports_macros(published: Path) -> bool:
    return bool(_EXPORT.search(_code_of(published)))


def prepare(pin: Pin, published: Path, source: Path) -> tuple[CargoBuild, list[Example]]:
    """Builds the crate, and then those of its dependencies that the examples name."""
    alone = {pin.name: {"version": f"={pin.version}", "features": list(pin.features)}}
    manifest = tomli.loads(read(published / "Cargo.toml"))
    # An example may use a crate that re-exports this one, and that the manifest cannot name.
    others: dict[str, Any] = {each.name: f"={each.version}" for each in pins.load() if each.name != pin.name}
    others |= {
        name: {key: value for key, value in each.items() if key != "optional"}
        for kind in ("dependencies", "dev-dependencies")
        for table in package.tables(manifest, kind)
        for name, each in table.items()
        if name not in (pin.name, *package.UNWANTED_DEV_DEPENDENCIES)
    }

    def named_in(text: str) -> dict[str, Any]:
        return {name: each for name, each in others.items() if package.names_crate(text, name)}

    dependencies = alone | named_in("\n".join(_FOR_DOCTESTS.findall(_code_of(published))))
    built = _build(pin, source, dependencies, [])
    library, flags, features = _as_built(built, published, source)
    examples = doc_examples.extract(library, flags, published)
    wanted = dependencies | named_in("\n".join(example.text for example in examples))
    try:
        built = _build(pin, source, wanted, features)
    except CbhError:  # the examples that need the others are then dropped, and counted
        built = _build(pin, source, dependencies, features)
    return built, examples


def _code_of(published: Path) -> str:
    return "\n".join(read(path) for path in published.rglob("*.rs"))


def _build(pin: Pin, source: Path, dependencies: dict[str, Any], features: list[str]) -> CargoBuild:
    """The package gets the crate's features, because its examples test them with `cfg`."""
    shutil.rmtree(source, ignore_errors=True)
    manifest = {
        "package": {"name": "downstream", "version": "0.1.0", "edition": str(pin.caller)},
        "test": [{"name": name, "path": f"{name}.rs"} for name in (PROBE, DOC_EXAMPLES)],
        "dependencies": dependencies,
        "features": {name: [] for name in features} | {"default": sorted(set(features) - {"default"})},
        "workspace": {},
    }
    write(source / "Cargo.toml", tomli_w.dumps(manifest))
    for name in (PROBE, DOC_EXAMPLES):
        write(source / f"{name}.rs", "")
    return package.build(source, [], [])


def _as_built(built: CargoBuild, published: Path, source: Path) -> tuple[CompilationUnit, Flags, list[str]]:
    """The crate's library and features, and flags for rustdoc. Cargo runs no command for a fresh library."""
    graph = package.metadata(source, "--filter-platform=host-tuple")
    [crate] = [each for each in graph["packages"] if Path(each["manifest_path"]).parent == published]
    libraries = {
        message["package_id"]: message
        for message in built.messages
        if message["reason"] == "compiler-artifact" and message["target"]["kind"] != ["custom-build"]
    }
    [node] = [each for each in graph["resolve"]["nodes"] if each["id"] == crate["id"]]
    externs = {
        each["name"]: libraries[each["pkg"]]["filenames"][0]
        for each in node["deps"]
        if each["pkg"] in libraries
    }
    artifact = libraries[crate["id"]]
    cfgs = [f'feature="{feature}"' for feature in artifact["features"]]
    env = built.test_flags.env | {"CARGO_MANIFEST_DIR": str(published)}
    for message in built.messages:
        if (message["reason"], message.get("package_id")) == ("build-script-executed", crate["id"]):
            cfgs += message["cfgs"]
            env |= dict(message["env"], OUT_DIR=message["out_dir"])
    options = [*built.test_flags.options, *(f"--cfg={cfg}" for cfg in cfgs)]
    flags = Flags(options, built.test_flags.externs | externs, env)
    return package.unit_of(artifact["target"], published), flags, artifact["features"]
