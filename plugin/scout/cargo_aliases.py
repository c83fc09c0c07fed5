"""The aliases in a project's Cargo configuration."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from plugin.runner import flags
from plugin.runner.guard import guard
from plugin.scout.recipe import DeclaredRecipe, Folder, RecipeCall, appended, recipe, strings, table


def collect(folder: Folder) -> Iterator[DeclaredRecipe]:
    if not (file := next(filter(folder.has, (".cargo/config", ".cargo/config.toml")), None)):
        return
    aliases = {}
    for name, value in table(folder.toml(file), "alias").items():
        words = value.split() if isinstance(value, str) else strings(value)
        if not words or not re.fullmatch(r"\w[\w:.-]*", name) or name.endswith(".rs"):
            folder.diagnostics.append(f"{file}: the alias {name!r} cannot be run")
        elif name not in flags.BUILT_IN:  # Cargo ignores an alias that has a built-in command's name
            aliases[name] = words
    for name, words in aliases.items():
        expansion, followed = words, {name}
        while (first := expansion[0]) in aliases and first not in followed:
            followed.add(first)
            expansion = [*aliases[first], *expansion[1:]]
        found = recipe("cargo", name, ["cargo", name], shlex.join(["cargo", *words]), file)
        yield DeclaredRecipe(
            found, shlex.join(["cargo", *expansion]), partial(_bind, folder, name, expansion)
        )


def _bind(folder: Folder, name: str, expansion: list[str], arguments: Sequence[str]) -> RecipeCall:
    """The alias is the project's own, but what a caller adds to it meets the guard."""
    if flags.ABBREVIATIONS.get(expansion[0], expansion[0]) in flags.SUBCOMMANDS:
        guard([expansion[0], *(["--"] if "--" in expansion else []), *arguments], folder.root)
    return RecipeCall(["cargo", name, *arguments], appended(shlex.join(["cargo", *expansion]), arguments))
