"""What one run of Clippy says of a target: the four lints for macro definitions, and the counts of calls."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from corpus.crates.rustc_unit import UNSTABLE, uses_in
from corpus.processes import read, run, write

LINTS = (
    "meta_variable_misuse",
    "unused_macro_rules",
    "clippy::crate_in_macro_def",
    "clippy::macro_metavars_in_unsafe",
)
ENV = {**UNSTABLE, "RUSTFLAGS": ""}
_PROC_MACRO = re.compile(r"#\[proc_macro\](?:\s*(?:#\[.*\]|//.*))*\s*pub fn (\w+)")


class Reported(NamedTuple):
    lint: str
    file: str
    line: int
    message: str


class Answer(NamedTuple):
    compiles: bool
    reported: list[Reported]
    uses: dict[str, int]  # of the macros that are neither std's nor proc macros


def ask(source: Path, options: list[str], kept: Path) -> Answer:
    """`options` are Cargo's, and choose one target. The answer stays in the file `kept`."""
    if not kept.exists():
        write(kept, json.dumps(_ask(source, options)))
    compiles, reported, uses = json.loads(read(kept))
    return Answer(compiles, [Reported(*fields) for fields in reported], uses)


def _ask(source: Path, options: list[str]) -> Answer:
    levels = ["--cap-lints=warn", "-Aclippy::all", *[f"-W{lint}" for lint in LINTS]]
    command = ["cargo", "clippy", "--message-format=json", *options, "--", *levels, "-Zmacro-stats"]
    finished = run(command, source, ENV)
    messages = [json.loads(line) for line in finished.stdout.splitlines() if line.startswith("{")]
    artifacts = [each["target"] for each in messages if each["reason"] == "compiler-artifact"]
    if not finished.ok:
        return Answer(False, [], {})
    # The chosen target is compiled last, after the build script and the library, which are linted too.
    reported = {
        Reported(lint, os.path.normpath(span["file_name"]), span["line_start"], each["message"]["message"])
        for each in messages
        if each["reason"] == "compiler-message" and each["target"] == artifacts[-1]
        if (lint := (each["message"].get("code") or {}).get("code", "")) in LINTS
        for span in each["message"]["spans"]
        if span["is_primary"] and not os.path.isabs(span["file_name"])
    }
    uses = uses_in(finished.stderr.rpartition("MACRO EXPANSION STATS")[2])
    for folder in [Path(each["src_path"]).parent for each in artifacts if each["kind"] == ["proc-macro"]]:
        for name in [name for path in folder.rglob("*.rs") for name in _PROC_MACRO.findall(read(path))]:
            del uses[name]
    return Answer(True, sorted(reported), uses)
