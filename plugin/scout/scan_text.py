"""A scan as a table and as Markdown."""

import re
from typing import NamedTuple

from grammar.wording import clipped
from plugin.runner.capture import plain
from plugin.scout.recipe import Recipe
from plugin.scout.scan import KINDS, SURPLUS, Scan
from plugin.table import table as aligned

_WIDTHS = (10, 18, 36, 50)
_TITLE = "# Project Commands"
_NOTHING = "No commands found."


class Listing(NamedTuple):
    root: str
    detectedFiles: list[str]
    commands: list[Recipe]
    diagnostics: list[str]


def listing(found: Scan) -> Listing:
    folder = found.folder
    recipes = [each.recipe for each in found.listed]
    return Listing(folder.root, folder.detected, recipes, list(dict.fromkeys(folder.diagnostics)))


def heading(found: Listing) -> list[str]:
    files = ", ".join(found.detectedFiles) or "none"
    return [
        _line(f"Scanned {found.root}; files: {files}"),
        *(_line(f"! {note}") for note in found.diagnostics),
    ]


def table(found: Listing) -> list[str]:
    if not found.commands:
        return [_NOTHING]
    rows = [("source", "name", "command", "description")]
    rows += [(recipe.kind, recipe.name, recipe.command, recipe.description) for recipe in found.commands]
    lines = aligned([list(map(clipped, map(_line, row), _WIDTHS)) for row in rows])
    risky = [recipe for recipe in found.commands if recipe.withheld not in (None, SURPLUS)]
    withheld = [_line(f"{recipe.command}: {recipe.withheld}") for recipe in risky]
    if surplus := sum(recipe.withheld == SURPLUS for recipe in found.commands):
        withheld.append(f"{surplus} of the rest: {SURPLUS}")
    return [*lines, "", "Not offered to a model:", *(f"  {line}" for line in withheld)] if withheld else lines


def markdown(found: Listing) -> list[str]:
    """Holds no time and no absolute path, so that it changes only when the commands do."""
    lines = [_TITLE]
    for kind in KINDS:
        if recipes := [recipe for recipe in found.commands if recipe.kind == kind]:
            lines += ["", f"## {KINDS[kind].label}", "", *map(_bullet, recipes)]
    return lines if found.commands else [*lines, "", _NOTHING]


def is_generated(text: str) -> bool:
    """Whether `markdown` could have written every line, so that replacing it loses nothing."""
    fixed = {"", _TITLE, _NOTHING, *(f"## {kind.label}" for kind in KINDS.values())}
    return all(line in fixed or re.match(r"- `\w+`: `", line) for line in text.splitlines())


def _bullet(recipe: Recipe) -> str:
    parts = [f"- {_code(recipe.tool)}: {_code(recipe.usage)}"]
    if recipe.description:
        parts.append(_escaped(recipe.description))
    if recipe.variables:
        parts.append(f"Variables: {', '.join(map(_code, recipe.variables))}")
    if recipe.withheld:
        parts.append(f"Not offered to a model: {_escaped(recipe.withheld)}")
    return " — ".join(parts)


def _line(text: str) -> str:
    return " ".join(plain(text).encode(errors="replace").decode().split())


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{_line(text)}{padding}{fence}"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", _line(text))
