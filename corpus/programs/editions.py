"""A workspace for each caller's edition, which calls the same macros from a crate of every edition."""

import re
from pathlib import Path
from typing import NamedTuple

import tomli_w

from corpus.processes import checked, run, toolchain, write
from corpus.programs.batch import Batch, Case
from corpus.programs.program import JudgedFailure, Program

EDITIONS = (2015, 2018, 2021, 2024)
_CASES = Path(__file__).parent.parent / "workspaces" / "editions.txt"


class Pairing(NamedTuple):
    name: str
    macro_editions: list[int]
    caller_editions: list[int]
    may_stay: bool
    definitions: str
    calls: str


def pairings() -> list[Pairing]:
    found = []
    for section in _CASES.read_text("utf-8").split("\n=== ")[1:]:
        heading, _, body = section.partition("\n")
        name, *marks = heading.split()
        editions = _editions("macro", heading), _editions("caller", heading)
        definitions, calls = f"\n{body}".split("\n---\n")
        found.append(Pairing(name, *editions, "may-stay" in marks, definitions, calls))
    return found


def _editions(side: str, heading: str) -> list[int]:
    bounds = re.search(rf" {side}=(\d*)\.\.(\d*)", heading)
    first, last = bounds.groups() if bounds else ("", "")
    return [edition for edition in EDITIONS if int(first or 0) <= edition <= int(last or 9999)]


def workspace(caller: int, folder: Path, listed: list[Pairing]) -> Batch:
    cases, flags, dependencies = [], [], {}
    for edition in EDITIONS:
        crate = f"macros_{edition}"
        chosen = [each for each in listed if edition in each.macro_editions]
        write(
            folder / crate / "Cargo.toml",
            tomli_w.dumps(_manifest(crate, edition) | {"lib": {"path": "lib.rs"}}),
        )
        write(folder / crate / "lib.rs", "\n".join(each.definitions for each in chosen))
        options = [f"--edition={edition}", f"--crate-name={crate}", "--crate-type=lib", "--cap-lints=allow"]
        checked(run([toolchain("rustc"), f"{crate}/lib.rs", *options], folder), f"compiling {crate}")
        flags.append(f"--extern={crate}=lib{crate}.rlib")
        dependencies[crate] = {"path": crate}
        cases += [
            Case(f"{each.name} ({edition} in {caller})", f"use ::{crate}::*;\n{each.calls}", each.may_stay)
            for each in chosen
            if caller in each.caller_editions
        ]
    tables = {"bin": [{"name": "main", "path": "main.rs"}], "dependencies": dependencies, "workspace": {}}
    write(folder / "Cargo.toml", tomli_w.dumps(_manifest("caller", caller) | tables))
    prelude = "".join(f"extern crate {crate};\n" for crate in dependencies if caller == 2015)
    return Batch(Program(folder, caller, flags=flags), cases, prelude)


def _manifest(name: str, edition: int) -> dict[str, object]:
    return {"package": {"name": name, "version": "1.0.0", "edition": str(edition)}}


def failures(caller: int, folder: Path) -> list[JudgedFailure]:
    batch = workspace(caller, folder, pairings())
    original = batch.original()
    broken = [
        JudgedFailure(batch.cases[index].name, f"fails unexpanded:\n{e}")
        for index, e in original.rejected.items()
    ]
    return broken or batch.failures(original)
