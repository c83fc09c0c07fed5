"""The paths that an upgrade removes and adds, against the difference of two rustdoc JSON files."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpus.api.expected import Described, Expected
from corpus.api.rustdoc_reference import DOC_ENV, RustdocReferences, library_in, make_workspace
from corpus.bench.timing import timed
from corpus.processes import BUILD_ENV, CHECKOUT, read, write
from corpus.upgrades.cases import Case
from corpus.upgrades.checking import HOME
from corpus.upgrades.scores import Score, library_of
from resolver.api.history.pairing import Pairing
from resolver.api.library import ApiCrate

_CBH = [sys.executable, "-c", "import sys, plugin.cli; sys.exit(plugin.cli.main())"]


def _below(expected: Expected, outer: Described, path: str, above: frozenset[int]) -> Iterator[str]:
    if outer.item is None or id(outer.item) in above:
        return
    inside = expected.names(outer) if outer.kind == "module" else expected.members(outer)
    for (name, _), entry in inside.items():
        if not entry.is_hidden:
            yield f"{path}{name}"
            yield from _below(expected, entry.described, f"{path}{name}::", above | {id(outer.item)})


def _milliseconds(command: list[str], folder: Path, env: dict[str, str]) -> int:
    return round(1000 * timed(command, folder, BUILD_ENV | env, on_processor=True).seconds)


def _documented(package: str, version: str) -> tuple[ApiCrate, set[str], int]:
    """The crate as rustdoc sees it, its paths, and what `cargo doc` costs from an empty target folder."""
    folder = make_workspace(f"{package}-{version}".replace(".", "_"), f'{package} = "={version}"\n')
    crate = library_in(folder, cfg=("doc",)).without_std().named(package)
    references = RustdocReferences(folder)
    expected = Expected(references)
    if not (kept := folder / "milliseconds").is_file():
        env = {**DOC_ENV, "CARGO_TARGET_DIR": str(HOME / "timed")}
        shutil.rmtree(HOME / "timed", ignore_errors=True)
        write(kept, str(_milliseconds(["cargo", "doc", "--no-deps", f"-p{package}@{version}"], folder, env)))
        write(references.path(crate), read(HOME / "timed" / "doc" / f"{crate.crate.name}.json"))
    return crate, set(_below(expected, expected.root(crate), "", frozenset())), int(read(kept))


def of_upgrade(case: Case) -> Score:
    case.verdict()
    package, _, version = case.upgrade.partition("@")
    old, was, first = _documented(package, library_of(case.before).named(package).version)
    new, now, second = _documented(package, version)
    removed, added = Pairing(old, new).removed_and_added()
    expected = {f"-{path}" for path in was - now} | {f"+{path}" for path in now - was}
    found = {sign + "::".join(path) for sign, paths in (("-", removed), ("+", added)) for path in paths}
    counts = Counter(
        {"paths": len(expected | found), "agreed": len(expected & found), "rustdoc ms": first + second}
    )
    cache = HOME / "timed"
    shutil.rmtree(cache, ignore_errors=True)
    env = {"CBH_CACHE_DIR": str(cache), "PYTHONPATH": os.environ.get("PYTHONPATH", str(CHECKOUT))}
    command = [*_CBH, "read", case.upgrade, "--view", "breaking"]
    for name in ("first report ms", "second report ms"):
        counts[name] = _milliseconds(command, case.before, env)
    return Score(
        counts, [f"{'invented' if path in found else 'missed'} {path}" for path in sorted(expected ^ found)]
    )
