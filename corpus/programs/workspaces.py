"""The Cargo workspaces in `corpus/workspaces`: with its root file expanded, each prints what it printed."""

import shutil
from pathlib import Path
from typing import Any

import tomli

from corpus.processes import CACHE, checked, difference, read, run, write
from corpus.run_expander import expand
from corpus.rust_text import MacrosInText, last_segment
from grammar.errors import CbhError

WORKSPACES = sorted(
    path.parent for path in (Path(__file__).parent.parent / "workspaces").glob("*/Cargo.toml")
)
_ROOT = "src/main.rs"


def original_output(workspace: Path, folder: Path) -> str:
    # New modification times, or cargo would take an earlier run's expanded build for this one's.
    shutil.copytree(workspace, folder, copy_function=shutil.copy, dirs_exist_ok=True)
    return _output(folder)


def check(workspace: Path, folder: Path) -> None:
    expected = original_output(workspace, folder)
    if not expected:
        raise CbhError("the original prints nothing")
    package = tomli.loads(read(folder / "Cargo.toml"))["package"]
    for number, way in enumerate(package["metadata"]["corpus"]["expansions"]):
        shutil.copy(workspace / _ROOT, folder / _ROOT)
        try:
            text = _expanded(folder, way, int(package["edition"]), folder / f"expanded-{number}.rs")
            write(folder / _ROOT, text)
            if (printed := _output(folder)) != expected:
                raise CbhError(difference(expected, printed))
        except CbhError as error:
            raise CbhError(f"expanded-{number}.rs, made with {way}: {error}") from None
    shutil.copy(workspace / _ROOT, folder / _ROOT)


def _expanded(folder: Path, way: dict[str, Any], edition: int, copy: Path) -> str:
    """`way` is an entry of `package.metadata.corpus.expansions`, which docs/corpus.md describes."""
    target = _target(folder) if way.get("built") else folder / "never-built"
    expanded = expand(way.get("arguments", []), folder, {"CARGO_TARGET_DIR": str(target)})
    write(copy, expanded.text)
    source = MacrosInText(expanded.text, edition)
    reported, left = set(way.get("reports", ())), source.calls_outside_std()
    failed = {last_segment(call["name"]) for call in expanded.failed_calls()}
    if failed - reported or expanded.ok != (not failed) or (reported and not failed):
        raise CbhError("\n".join(expanded.messages()) or f"nothing is reported of {sorted(reported)}")
    if way.get("partial"):
        if not any(call["status"] == "expanded" for call in expanded.calls):
            raise CbhError("no call is expanded")
        return source.emptied(expanded.kept_macros)
    if unexpected := left - reported - set(way.get("leaves", ())):
        raise CbhError("\n".join([f"still calls {', '.join(sorted(unexpected))}", *expanded.messages()]))
    return source.emptied(source.needed_by(reported))


def _target(folder: Path) -> Path:
    return CACHE / "workspace-targets" / folder.name


def _output(folder: Path) -> str:
    return checked(
        run(["cargo", "run", "--quiet"], folder, {"CARGO_TARGET_DIR": str(_target(folder))}), "cargo run"
    )
