"""What rustc's and Clippy's four lints for macro definitions find in a unit."""

import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from corpus.crates.reference import UnitReference
from corpus.processes import checked, read, run, toolchain, write

LINTS = (
    "meta_variable_misuse",
    "unused_macro_rules",
    "clippy::crate_in_macro_def",
    "clippy::macro_metavars_in_unsafe",
)


class Reported(NamedTuple):
    lint: str
    file: str
    line: int
    message: str


def reported(each: UnitReference, source: Path, kept: Path) -> list[Reported]:
    """Clippy runs once for a unit, and its answer stays in the file `kept`."""
    if not kept.exists():
        write(kept, json.dumps(_ask(each, source)))
    return [Reported(*fields) for fields in json.loads(read(kept))]


def _ask(each: UnitReference, source: Path) -> list[Reported]:
    arguments = [word for word in each.flags.arguments(each.unit) if not word.startswith("--cap-lints")]
    levels = ["--cap-lints=warn", "-Aclippy::all", *[f"-W{lint}" for lint in LINTS]]
    with tempfile.TemporaryDirectory() as folder:
        output = ["--error-format=json", "--emit=metadata", f"--out-dir={folder}"]
        env = {**each.flags.env, "CARGO_CRATE_NAME": each.unit.crate_name}
        answer = run([toolchain("clippy-driver"), *arguments, *levels, *output], source, env)
    checked(answer, "Clippy")
    found = set()
    for message in (json.loads(line) for line in answer.stderr.splitlines() if line.startswith("{")):
        lint = (message.get("code") or {}).get("code", "")
        for span in message["spans"] if lint in LINTS else ():
            if span["is_primary"] and not os.path.isabs(span["file_name"]):
                file = os.path.normpath(span["file_name"])
                found.add(Reported(lint, file, span["line_start"], message["message"]))
    return sorted(found)
