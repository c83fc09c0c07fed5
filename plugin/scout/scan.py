"""Finds a folder's recipes, names their tools, and decides which are offered."""

import os
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from expander.incremental.inputs import is_unchanged
from grammar.access import OutsideError
from grammar.errors import CbhError, InputError
from plugin.operations import TOOLS
from plugin.scout import cargo_aliases, cargo_make, javascript, justfile, makefile
from plugin.scout.recipe import DeclaredRecipe, Folder, Recipe
from plugin.scout.risk import Risks
from plugin.scout.user_config import Settings

# Model APIs take names of up to 64 characters, and 128 tools in all.
LONGEST_NAME = 60
MOST_TOOLS = 80
SURPLUS = f"only {MOST_TOOLS} recipes are offered, those with a description first"
_SCANS_KEPT = 16
_COLLATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


class RecipeKind(NamedTuple):
    collect: Callable[[Folder], Iterator[DeclaredRecipe]]
    prefix: str  # empty for scripts, which take their runner's name
    label: str


KINDS = {
    "makefile": RecipeKind(makefile.collect, "make", "makefile"),
    "scripts": RecipeKind(javascript.collect_scripts, "", "scripts"),
    "justfile": RecipeKind(justfile.collect, "just", "just"),
    "deno": RecipeKind(javascript.collect_tasks, "deno", "deno"),
    "cargo": RecipeKind(cargo_aliases.collect, "cargo", "cargo alias"),
    "cargo-make": RecipeKind(cargo_make.collect, "cargo_make", "cargo-make"),
}


class Scan(NamedTuple):
    folder: Folder
    listed: list[DeclaredRecipe]
    risks: Risks


_scans: dict[object, Scan] = {}


def scan(cwd: str, settings: Settings, reserved: Collection[str] = ()) -> Scan:
    """Parses again only when one of the files that it read has changed."""
    root = os.path.abspath(os.path.join(cwd, settings.root))
    if not os.path.isdir(root):
        raise InputError(f"{root} is not a folder")
    key = (root, settings, frozenset(reserved))
    found = _scans.pop(key, None)
    if not found or not is_unchanged(found.folder.inputs.seen):
        found = _scan(Folder(root, settings), {"run_code", *TOOLS, *reserved})
    _scans[key] = found
    for old in list(_scans)[:-_SCANS_KEPT]:
        _scans.pop(old, None)
    return found


def is_allowed(recipe: Recipe, settings: Settings) -> bool:
    return recipe.id in settings.allow or recipe.tool in settings.allow


def _scan(folder: Folder, taken: set[str]) -> Scan:
    declared, settings = [], folder.settings
    for kind in KINDS:  # all of them, because a recipe may run one of a kind that is turned off
        files, notes = len(folder.detected), len(folder.diagnostics)
        try:
            declared += sorted(KINDS[kind].collect(folder), key=lambda each: _collated(each.recipe.name))
        except (CbhError, OSError, RecursionError) as error:
            cause = "it nests too deeply" if isinstance(error, RecursionError) else error
            folder.diagnostics.append(f"{kind}: {cause}")
            if isinstance(error, OutsideError) and kind in settings.kinds:
                folder.refusals.append(f"No {KINDS[kind].label} command is offered, because {error}")
        if kind not in settings.kinds:
            del folder.detected[files:], folder.diagnostics[notes:]
    risks = Risks(declared, folder)
    listed = []
    for each in declared:
        if each.is_listed and each.recipe.kind in settings.kinds:
            recipe = each.recipe._replace(tool=_tool_name(each.recipe, settings, taken))
            withheld = None if is_allowed(recipe, settings) else risks.reasons.get(recipe.id)
            listed.append(each._replace(recipe=recipe._replace(withheld=withheld)))
    offered = [each.recipe for each in listed if not each.recipe.withheld]
    offered.sort(key=lambda recipe: (not is_allowed(recipe, settings), *_obscurity(recipe)))
    if surplus := {recipe.id for recipe in offered[MOST_TOOLS:]}:
        listed = [
            each._replace(recipe=each.recipe._replace(withheld=SURPLUS))
            if each.recipe.id in surplus
            else each
            for each in listed
        ]
    return Scan(folder, listed, risks)


def _obscurity(recipe: Recipe) -> tuple[bool, bool, int]:
    is_file = recipe.kind == "makefile" and bool(re.search(r"[./]", recipe.name))
    return is_file, not recipe.description, len(recipe.name)


def _collated(name: str) -> tuple[list[int], str]:
    """English order: punctuation, digits, then letters whatever their case."""
    weights = [_COLLATION.find(c) if c in _COLLATION else len(_COLLATION) + ord(c) for c in name.lower()]
    return weights, name.swapcase()


def _tool_name(recipe: Recipe, settings: Settings, taken: set[str]) -> str:
    lowered = recipe.name.lower()
    units = lowered.encode("utf-16-le", "surrogatepass")
    checksum = f"{zlib.crc32(units[::2]):x}"  # of the low byte of each UTF-16 unit
    base = re.sub("[^a-z0-9]+", "_", lowered).strip("_") or f"task_{checksum}"
    if not settings.is_flat:
        base = f"{recipe.runner or KINDS[recipe.kind].prefix}_{base}"
    if len(base) > LONGEST_NAME:
        base = f"{base[: LONGEST_NAME - 9]}_{checksum}"
    name, number = base, 1
    while name in taken:
        name = f"{base}_{(number := number + 1)}"
    taken.add(name)
    return name
