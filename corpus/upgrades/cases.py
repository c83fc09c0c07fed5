"""A published crate before and after an upgrade, and what rustc says to the upgrade."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import tomli
import tomli_w

from corpus.processes import read, write
from corpus.upgrades.checking import HOME, Complaint, complaints, copy_of, dependency_tables
from grammar.errors import CbhError

SETS = {name: Path(__file__).with_name(f"{name}.toml") for name in ("tuned", "wider", "fresh")}
_UNRESOLVED = ("E0405", "E0412", "E0425", "E0432", "E0433", "E0603")
_MOST_ROUNDS = 4


class Case(NamedTuple):
    crate: str
    upgrade: str
    features: Sequence[str] = ()
    without: Sequence[str] = ()  # features that the dependency has lost, so that Cargo would stop at once
    successors: Mapping[str, Sequence[str]] = {}

    @property
    def home(self) -> Path:
        return HOME / f"{self.crate}-{self.upgrade}"

    @property
    def before(self) -> Path:
        return self.home / "before"

    @property
    def after(self) -> Path:
        return self.home / "after"

    def verdict(self) -> list[Complaint]:
        """The errors and the deprecation warnings that are new. They are kept, since a build is slow."""
        kept = self.home / "verdict.json"
        if not kept.is_file():
            copy_of(self.crate, self.before, self.features)
            known = complaints(self.before)
            if errors := [one for one in known if one.level == "error"]:
                raise CbhError(f"{self.crate} does not compile before the upgrade: {errors[0].message}")
            self._upgrade()
            places = {(one.file, one.line) for one in known if one.code == "deprecated"}
            new = [
                one
                for one in _past_fatal_errors(self.after)
                if one.level == "error" or (one.code == "deprecated" and (one.file, one.line) not in places)
            ]
            write(kept, json.dumps(new))
        return [Complaint(*row) for row in json.loads(read(kept))]

    def _upgrade(self) -> None:
        shutil.rmtree(self.after, ignore_errors=True)
        shutil.copytree(self.before, self.after)
        package, _, version = self.upgrade.partition("@")
        manifest = tomli.loads(read(self.after / "Cargo.toml"))
        for table in dependency_tables(manifest):
            for key, entry in table.items():
                if entry.get("package", key) == package:
                    entry["version"] = f"={version}"
                    entry["features"] = [one for one in entry.get("features", ()) if one not in self.without]
        lost = {f"{package}{mark}/{feature}" for feature in self.without for mark in ("", "?")}
        for implied in manifest.get("features", {}).values():
            implied[:] = [one for one in implied if one not in lost]
        write(self.after / "Cargo.toml", tomli_w.dumps(manifest))
        (self.after / "Cargo.lock").unlink()


def _past_fatal_errors(folder: Path) -> list[Complaint]:
    """A bad import hides its uses, and a bad impl or bound ends the check. So rustc is asked without each."""
    found: dict[tuple[str, int, str], Complaint] = {}
    for _ in range(_MOST_ROUNDS):
        said = complaints(folder)
        found = {(one.file, one.line, one.message): one for one in said} | found
        has_changed = False
        for file in {one.file for one in said}:
            text = original = (folder / file).read_bytes()
            for start, code in {(one.start, one.code) for one in said if one.file == file}:
                if code in _UNRESOLVED:
                    text = _without_culprit(text, start, is_trait=code == "E0405")
            (folder / file).write_bytes(text.replace(b"\0", b"#[cfg(any())] i"))
            has_changed |= text != original
        if not has_changed:
            break
    return list(found.values())


def _without_culprit(text: bytes, start: int, is_trait: bool) -> bytes:
    """Keeps every offset and line. An impl that has to go gets a zero byte for its first letter."""
    if impl := re.match(rb"[ \t]*(?=impl\b)", text[(line := text.rfind(b"\n", 0, start) + 1) :]):
        return text[: line + impl.end()] + b"\0" + text[line + impl.end() + 1 :]
    statement = re.search(rb"(?m)^[ \t]*(?:pub\S* )?use [^;]*\Z", text[:start])
    if statement is None:
        return _without_bound(text, start) if is_trait else text
    first = max(
        text.find(b"use ", statement.start()) + 4, *(text.rfind(mark, 0, start) + 1 for mark in b"{,")
    )
    last, depth = start, 0
    while depth or text[last] not in b",;}":
        depth += (text[last] == ord("{")) - (text[last] == ord("}"))
        last += 1
    return text[:first] + re.sub(rb"[^\n]", b" ", text[first:last]).replace(b"  ", b"{}", 1) + text[last:]


def _without_bound(text: bytes, start: int) -> bytes:
    """A bound that names no trait becomes `Sized`, if that fits in its place."""
    lead = re.search(rb"(?:\w: |\+ )((?:\w+::)*)\Z", text[max(0, start - 200) : start])
    name = re.compile(rb"[\w:]+(?=\s*[,+>{])").match(text, start)
    if lead is None or name is None or (width := len(lead[1] + name[0])) < len(b"Sized"):
        return text
    return text[: name.end() - width] + b"Sized".ljust(width) + text[name.end() :]


def load(name: str) -> list[Case]:
    return [Case(crate, **fields) for crate, fields in tomli.loads(read(SETS[name])).items()]
