"""Run the expander as a user does."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpus.processes import CACHE, CHECKOUT, difference, run
from grammar.errors import CbhError
from plugin.runner.process import ending

_FAILURES = ("unresolved", "no-match", "invalid", "unnameable", "limit", "unknown-cfg")


class ExpanderRun(NamedTuple):
    ok: bool
    text: str
    calls: list[dict[str, Any]]
    counts: dict[str, int]
    kept_macros: list[str]
    diagnostics: list[dict[str, Any]]

    def failed_calls(self) -> list[dict[str, Any]]:
        return [call for call in self.calls if call["status"] in _FAILURES]

    def messages(self) -> list[str]:
        return [
            f"{each['file']}:{each['line']}:{each['column']}: {each['level']}: {each['message']}"
            for each in self.diagnostics
        ]


def expand(
    arguments: Sequence[str | Path], cwd: Path, env: dict[str, str] | None = None, json_only: bool = False
) -> ExpanderRun:
    """The JSON result. The plain output, which is made another way and uses the cache, has to agree."""
    # -P: a crate's own folders must not shadow our packages.
    installed = os.environ.get("CORPUS_PYTHON")  # judges an installation in place of the checkout
    command = [installed or sys.executable, "-P", "-m", "expander", *arguments]
    own = {"PYTHONPATH": "" if installed else str(CHECKOUT), "CBH_CACHE_DIR": str(CACHE / "cbh-cache")}
    finished = run([*command, "--json"], cwd, own | (env or {}), timeout=300)
    try:
        fields = json.loads(finished.stdout)
        expansion = ExpanderRun(*(fields[name] for name in ExpanderRun._fields))
    except (ValueError, KeyError):
        said = (finished.stdout[:1000] + finished.stderr[-3000:]).strip()
        raise CbhError(f"the expander {ending(finished.exit_code, finished.stopped)}: {said}") from None
    if expansion.ok != finished.ok:
        raise CbhError(f"the expander says ok={expansion.ok} and exits with {finished.exit_code}")
    if json_only:
        return expansion
    plain = run(command, cwd, own | (env or {}), timeout=300)
    if plain.exit_code != finished.exit_code:
        raise CbhError(
            f"without --json the expander {ending(plain.exit_code, plain.stopped)}: {plain.stderr[-3000:]}"
        )
    if plain.stdout != expansion.text:
        raise CbhError(
            f"without --json the expander {difference(expansion.text, plain.stdout, 'the JSON has')}"
        )
    return expansion
