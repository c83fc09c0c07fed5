"""What a build script left in the target directory, told apart from other versions' and features' runs."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from expander.incremental.inputs import Inputs, list_names, read_bytes
from grammar.errors import InputError
from resolver.cargo.platforms import CfgOption, parse_cfg
from resolver.filesystem import Table, ancestors

# rustup, Cargo and our runner set these before the script's run, so our own values say nothing.
_SET_ON_THE_WAY = (
    r"(?i:PATH)$|(?:DY)?LD_\w*LIBRARY_PATH|RUSTUP_|RUST_RECURSION|CARGO(?:$|_HOME|_TERM_)|SSL_CERT_"
)
_TICK_NS = 20_000_000  # how far apart the times of one change to the file system can be


class Output(NamedTuple):
    cfgs: set[CfgOption]
    env: dict[str, str]  # with OUT_DIR, if the script ran


class Script(NamedTuple):
    """The run that is wanted."""

    package: str
    directory: str
    is_source: Callable[[str], bool]  # whether a path that the compiler recorded is this script's root
    accepts: Callable[[frozenset[str]], bool]  # whether a run with these features gives the same output
    base: str | None  # what recorded paths are relative to; None if the sources never change
    reads: Callable[[str], bool]  # whether it may read this file of its package
    env: Callable[[str], str | None]  # a variable as Cargo would see it now


class _Unit(NamedTuple):
    fingerprint: str  # folder
    files: str  # folder


def _units(profile: str, package: str, inputs: Inputs) -> Iterator[_Unit]:
    build = os.path.join(profile, "build")
    for name in inputs.names(build):
        if name.rpartition("-")[0] == package and name != package:
            yield _Unit(os.path.join(profile, ".fingerprint", name), os.path.join(build, name))
        elif name == package:  # the layout with one folder for each package
            for unit in inputs.names(os.path.join(build, name)):
                yield _Unit(os.path.join(build, name, unit, "fingerprint"), os.path.join(build, name, unit))


class _Fingerprint(NamedTuple):
    hash: str
    parts: Table  # what went into the hash
    file: str  # of the hash, which Cargo empties until the unit has succeeded


def _fingerprint(unit: _Unit, prefix: str, inputs: Inputs) -> _Fingerprint | None:
    """Only the hash is watched: the unit's other files do not change without it."""
    hashes = [name[:-5] for name in list_names(unit.fingerprint) if name.endswith(".json")]
    for name in hashes or inputs.names(unit.fingerprint):
        file = os.path.join(unit.fingerprint, name)
        if name.startswith(prefix) and (digest := inputs.read(file)):
            return _Fingerprint(digest.decode(), json.loads(read_bytes(file + ".json") or b""), file)
    return None


def _compiled_from(unit: _Unit) -> list[str]:
    for folder in (unit.files, os.path.join(unit.files, "out")):
        for name in list_names(folder):
            if name.endswith(".d"):
                rule = os.fsdecode(read_bytes(os.path.join(folder, name)) or b"").partition("\n")[0]
                return [
                    path.replace("\\ ", " ")
                    for path in re.split(r"(?<!\\) ", rule.partition(": ")[2].strip())
                ]
    return []


def _compilations(script: Script, profile: str, inputs: Inputs) -> dict[int, list[str]]:
    """The hash of each fitting compilation of the script, with its source files."""
    found = {}
    for unit in _units(profile, script.package, inputs):
        if fingerprint := _fingerprint(unit, "build-script-", inputs):
            files = _compiled_from(unit)
            if any(map(script.is_source, files)) and script.accepts(
                frozenset(json.loads(fingerprint.parts["features"]))
            ):
                found[int.from_bytes(bytes.fromhex(fingerprint.hash), "little")] = files
    return found


def _directives(text: str) -> Iterator[tuple[str, str]]:
    for line in text.split("\n"):
        if line.startswith("cargo:"):
            key, _, value = line.removeprefix("cargo:").removeprefix(":").partition("=")
            yield key, value.rstrip()


def _watched_files(path: str, inputs: Inputs) -> Iterator[str]:
    """A file, or a folder and what is in it, apart from other packages and builds."""
    yield path
    if not os.path.isdir(path):
        return
    for name in inputs.names(path):
        child = os.path.join(path, name)
        is_foreign = any(os.path.isfile(os.path.join(child, mark)) for mark in ("Cargo.toml", "CACHEDIR.TAG"))
        if not (
            name.startswith(".") or name in ("target", "Cargo.lock") or is_foreign or os.path.islink(child)
        ):
            yield from _watched_files(child, inputs)


def _inputs_of(script: Script, directives: list[tuple[str, str]], inputs: Inputs) -> Iterator[str]:
    """The files whose change makes Cargo run the script again, and can change what it prints."""
    named = [os.path.join(script.directory, value) for key, value in directives if key == "rerun-if-changed"]
    watches_nothing = not any(key.startswith("rerun-if-") for key, _ in directives)
    for path in [script.directory] if watches_nothing else named:
        for file in _watched_files(path, inputs):
            is_asked_for = file == path or not (watches_nothing or file.endswith(".rs"))
            if os.path.isdir(file):
                if not watches_nothing:  # otherwise Cargo does not notice a deletion either
                    yield file
            elif is_asked_for or script.reads(file):
                yield file


def _last_change(path: str, inputs: Inputs) -> int:
    """When a file was last written or may have been deleted, or when a folder may have lost a file."""
    modified = inputs.modified(path)
    if modified is None:
        return next(filter(None, map(inputs.modified, ancestors(os.path.normpath(path)))), 0)
    if os.path.isdir(path):
        # Creating a file changes the folder's time too, as when an editor saves by renaming.
        with suppress(OSError), os.scandir(path) as entries:
            if any(abs(entry.stat().st_ctime_ns - modified) <= _TICK_NS for entry in entries):
                return 0
    return modified


def _has_other_variables(script: Script, fingerprint: Table) -> bool:
    watched = filter(None, (entry.get("RerunIfEnvChanged") for entry in fingerprint["local"]))
    return any(
        not re.match(_SET_ON_THE_WAY, entry["var"]) and script.env(entry["var"]) != entry["val"]
        for entry in watched
    )


def _runs(script: Script, host: str, target: str, inputs: Inputs) -> Iterator[tuple[int, Output]]:
    compilations = _compilations(script, host, inputs)
    for unit in _units(target, script.package, inputs) if compilations else ():
        fingerprint = _fingerprint(unit, "run-build-script-", inputs)
        used = (
            [entry[-1] for entry in fingerprint.parts["deps"] if entry[-1] in compilations]
            if fingerprint
            else []
        )
        places = (os.path.join(unit.files, *name) for name in (["output"], ["run", "stdout"]))
        path = next(filter(os.path.isfile, places), None) if used else None
        if path is None or fingerprint is None or _has_other_variables(script, fingerprint.parts):
            continue
        directives = list(_directives(os.fsdecode(inputs.read(path) or b"")))
        finished = inputs.modified(fingerprint.file) or 0
        if script.base is not None:
            watched = [os.path.join(script.base, file) for file in compilations[used[0]]]
            watched += _inputs_of(script, directives, inputs)
            if any(_last_change(path, inputs) > finished for path in watched):
                continue
        env = dict(value.partition("=")[::2] for key, value in directives if key == "rustc-env")
        cfgs = {parse_cfg(value) for key, value in directives if key == "rustc-cfg"}
        yield finished, Output(cfgs, {"OUT_DIR": os.path.join(unit.files, "out")} | env)


def find_output(script: Script, profiles: list[tuple[str, str]], inputs: Inputs) -> Output | None:
    """The latest fitting run in the first pair of folders, the host's and the target's, that has one."""
    for host, target in profiles:
        try:
            runs = list(_runs(script, host, target, inputs))
        except (ValueError, KeyError, TypeError, IndexError, InputError):
            continue  # these files are Cargo's own, and a build may be writing them
        if runs:
            return max(runs, key=lambda run: run[0])[1]
    return None
