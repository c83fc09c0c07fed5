"""The broken programs, and the packages that they are built in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomli_w

from corpus.processes import read, write

_FOLDER = Path(__file__).parent
SETS = {name: _FOLDER / f"{name}.toml" for name in ("tuned", "fresh", "wider", "later")}


class BrokenProgram(NamedTuple):
    name: str
    code: str
    fix: Sequence[Sequence[str]] = ()  # pairs of old and new text
    features: dict[str, list[str]] = {}  # noqa: RUF012  # that the fix turns on
    needs: Sequence[str] = ()

    def fixed(self) -> str:
        code = self.code
        for old, new in self.fix:
            code = code.replace(old, new)
        return code

    def patterns(self) -> list[str]:
        """What an answer has to hold. A feature has to be named as one, in anybody's words."""
        names = [re.escape(name) for names in self.features.values() for name in names]
        return [
            *self.needs,
            *(rf'`{name}` feature|feature = "{name}"|--features \S*\b{name}\b' for name in names),
        ]

    def is_answered_by(self, output: str) -> bool:
        return all(re.search(pattern, output) for pattern in self.patterns())


def load(file: Path) -> list[BrokenProgram]:
    return [BrokenProgram(name, **fields) for name, fields in tomli.loads(read(file)).items()]


def lay_out(programs: Sequence[BrokenProgram], folder: Path, fixed: bool) -> None:
    """One package with a binary for each program, and only the dependencies that they name."""
    sources = {program.name: program.fixed() if fixed else program.code for program in programs}
    named = set(re.findall(r"(\w+)::", "".join(sources.values())))
    pinned: dict[str, Any] = tomli.loads(read(_FOLDER / "dependencies.toml"))
    for program in programs if fixed else ():
        for crate, features in program.features.items():
            pinned[crate]["features"] = [*pinned[crate].get("features", ()), *features]
    manifest = {
        "package": {"name": folder.name, "version": "0.1.0", "edition": "2021", "autobins": False},
        "bin": [{"name": name, "path": f"src/{name}.rs"} for name in sources],
        "dependencies": {name: pin for name, pin in pinned.items() if name.replace("-", "_") in named},
        "lints": {"rust": {"dead_code": "allow"}},
        "workspace": {},
    }
    write(folder / "Cargo.toml", tomli_w.dumps(manifest))
    for name, code in sources.items():
        write(folder / "src" / f"{name}.rs", code + "\nfn main() {}\n")
