"""Where rustc misses an item once it is renamed.

All chosen items of an application are renamed at once. Each name that rustc then rejects is noted and renamed
too, until the application compiles again, which shows that no use is left.
"""

import json
import random
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from corpus.processes import read, write
from corpus.upgrades.checking import HOME, complaints, copy_of
from grammar.errors import CbhError

APPLICATIONS = {"hexyl@0.17.0": 25, "zoxide@0.10.0": 45, "ripgrep@15.2.0": 130}  # with how many items of each
_DEFINITION = re.compile(
    rb"(?m)^(?:pub(?:\(\w+\))? )?(?:(?:const |async |unsafe )*fn|struct|enum|type|const|static) (\w+)"
)
_UNRESOLVED = ("E0408", "E0412", "E0422", "E0423", "E0425", "E0432", "E0433", "E0531", "E0532", "E0574")
_TAKEN_FOR_A_VARIABLE = "non_snake_case"  # a constant in a pattern
_OF_THE_PRELUDE = (b"Result", b"Option")  # their uses would still resolve
_MOST_ROUNDS = 20


class Renamed(NamedTuple):
    name: str
    file: str
    line: int
    uses: list[list[str | int]]  # files and lines


def folder_of(application: str) -> Path:
    return HOME / application / "before"


def _chosen(folder: Path, count: int) -> dict[bytes, tuple[str, int, int]]:
    """One definition of each name, so namesakes stay to be told apart. Each with its file, line and end."""
    found = []
    templates = b"".join(path.read_bytes() for path in folder.glob("templates/*"))  # a derive compiles them
    for path in sorted([*folder.glob("src/**/*.rs"), *folder.glob("crates/**/*.rs")]):
        text = path.read_bytes()
        for match in _DEFINITION.finditer(text):
            is_gated = b"#[cfg(" in text[text.rfind(b"\n\n", 0, match.start()) : match.start()]
            if not is_gated and match[1] not in templates and match[1] not in (b"main", *_OF_THE_PRELUDE):
                line = text.count(b"\n", 0, match.end()) + 1
                found.append((match[1], (path.relative_to(folder).as_posix(), line, match.end())))
    random.Random(0).shuffle(found)
    return dict(list(dict(found).items())[:count])


def _rename(folder: Path, ends: set[tuple[str, int]]) -> None:
    for file, end in sorted(ends, reverse=True):
        text = (folder / file).read_bytes()
        (folder / file).write_bytes(text[:end] + b"_0" + text[end:])


def renamed_items(application: str) -> list[Renamed]:
    before = folder_of(application)
    kept, after = before.with_name("verdict.json"), before.with_name("after")
    if not kept.is_file():
        copy_of(application, before, keeps_lock=True)
        shutil.rmtree(after, ignore_errors=True)
        shutil.copytree(before, after)
        chosen = _chosen(before, APPLICATIONS[application])
        uses = _rejected(after, chosen)
        write(
            kept,
            json.dumps([(name.decode(), *place[:2], sorted(uses[name])) for name, place in chosen.items()]),
        )
    return [Renamed(*row) for row in json.loads(read(kept))]


def _rejected(folder: Path, chosen: dict[bytes, tuple[str, int, int]]) -> dict[bytes, set[tuple[str, int]]]:
    uses: dict[bytes, set[tuple[str, int]]] = {name: set() for name in chosen}
    ends = {(file, end) for file, _, end in chosen.values()}
    for _ in range(_MOST_ROUNDS):
        _rename(folder, ends)
        ends = set()
        said = complaints(folder)
        for one in said:
            if one.code in (*_UNRESOLVED, _TAKEN_FOR_A_VARIABLE):
                text = (folder / one.file).read_bytes()
                end = alias if (alias := text.find(b" as ", one.start, one.end)) > 0 else one.end
                words = list(re.compile(rb"\w+").finditer(text, one.start, end))
                for word in [word for word in words if word[0] in chosen][-1:]:
                    uses[word[0]].add((one.file, text.count(b"\n", 0, word.start()) + 1))
                    ends.add((one.file, word.end()))
        if not ends:
            errors = [one for one in said if one.level == "error"]
            if errors:
                raise CbhError(
                    f"{folder} no longer compiles: {errors[0].file}:{errors[0].line}: {errors[0].message}"
                )
            return uses
    raise CbhError(f"{folder} still does not compile after {_MOST_ROUNDS} rounds")
