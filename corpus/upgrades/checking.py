"""Copies of published crates, and the lines of theirs that `cargo check` complains of."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomli_w

from corpus.crates import pins
from corpus.crates.package import fetch
from corpus.processes import CACHE, read, run, write
from grammar.errors import CbhError

HOME = CACHE / "upgrades"
ENV = {"CARGO_TARGET_DIR": str(HOME / "target"), "RUSTFLAGS": "--cap-lints=warn", "CARGO_BUILD_JOBS": "1"}


class Complaint(NamedTuple):
    level: str
    code: str
    message: str
    file: str
    line: int
    lines: list[int]  # all that the message points at in that file: the start of a call and its bad argument
    start: int  # in bytes
    end: int


def dependency_tables(manifest: dict[str, Any], name: str = "dependencies") -> Iterator[dict[str, Any]]:
    for table in (manifest, *manifest.get("target", {}).values()):
        yield table.get(name, {})


def copy_of(spec: str, folder: Path, features: Sequence[str] = (), keeps_lock: bool = False) -> None:
    """The library and the programs alone, with these features among the default ones."""
    shutil.rmtree(folder, ignore_errors=True)
    pin = pins.parse(spec)._replace(runs=("--help",))  # unpacks it and resolves nothing
    shutil.copytree(fetch(pin, folder.with_name("fetch")), folder)
    for name in ("tests", "examples", "benches", ".cargo"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for name in ("rust-toolchain", "rust-toolchain.toml", *(() if keeps_lock else ("Cargo.lock",))):
        (folder / name).unlink(missing_ok=True)
    manifest = tomli.loads(read(folder / "Cargo.toml"))
    for key in ("test", "example", "bench"):
        manifest.pop(key, None)
    for table in dependency_tables(manifest, "dev-dependencies"):
        table.clear()
    if features:
        manifest.setdefault("features", {}).setdefault("default", []).extend(features)
    write(folder / "Cargo.toml", tomli_w.dumps({**manifest, "workspace": {}}))


def _written(span: Any) -> Any:
    """The innermost place in the package's own text, of a span that may be in a macro."""
    while span and os.path.isabs(span["file_name"]):
        span = (span["expansion"] or {}).get("span")
    return span


def complaints(folder: Path, *args: str) -> list[Complaint]:
    finished = run(["cargo", "check", "--message-format=json", *args], folder, ENV, timeout=3600)
    found = []
    for record in map(json.loads, finished.stdout.splitlines()):
        message = record.get("message")
        if not message or Path(record["manifest_path"]).parent != folder:
            continue
        code = (message["code"] or {}).get("code", "")
        spans = [(one, span["is_primary"]) for span in message["spans"] if (one := _written(span))]
        others = [span for span, is_primary in spans if not is_primary]
        for primary in (span for span, is_primary in spans if is_primary):
            file, line = primary["file_name"], primary["line_start"]
            lines = {
                line,
                primary["line_end"],
                *(one["line_start"] for one in others if one["file_name"] == file),
            }
            extent = primary["byte_start"], primary["byte_end"]
            found.append(
                Complaint(message["level"], code, message["message"], file, line, sorted(lines), *extent)
            )
    if not finished.ok and not any(one.level == "error" for one in found):
        raise CbhError(f"cargo check failed in {folder}:\n{finished.stderr[-1500:]}")
    return found
