"""The scripts of package.json, and Deno's tasks."""

import fnmatch
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from grammar.errors import InputError
from plugin.scout.quoting import inert, inert_in_double_quotes
from plugin.scout.recipe import DeclaredRecipe, Folder, RecipeCall, appended, recipe
from plugin.scout.user_config import RUNNERS

_LOCKFILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lockb": "bun",
    "bun.lock": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_STRING = r'("(?:\\.|[^"\\])*")'


def collect_scripts(folder: Folder) -> Iterator[DeclaredRecipe]:
    if (text := folder.read("package.json")) is None:
        return
    package = _object(text, "package.json")
    scripts = _entries(package, "scripts", "package.json", folder)
    runner = _runner(package, folder)
    is_modern_yarn = runner == "yarn" and (
        re.match(r"yarn@(?!1\.)", str(package.get("packageManager"))) or folder.has(".yarnrc.yml")
    )
    for name, script in scripts.items():
        if not isinstance(script, str):
            folder.diagnostics.append(f"package.json: the script {name!r} is not a string")
            continue
        argv = [runner, "run", name]
        hooks = tuple(hook for hook in (f"pre{name}", f"post{name}") if hook in scripts)
        found = recipe("scripts", name, argv, script, "package.json")
        found = found._replace(dependsOn=() if is_modern_yarn else hooks, runner=runner)
        yield DeclaredRecipe(found, script, partial(_bind, argv, script), also_runs=hooks)


def collect_tasks(folder: Folder) -> Iterator[DeclaredRecipe]:
    for file in ("deno.json", "deno.jsonc"):
        if (text := folder.read(file)) is None:
            continue
        try:
            tasks = _entries(_object(_without_comments(text), file), "tasks", file, folder)
        except InputError as error:
            folder.diagnostics.append(str(error))
            continue
        for name, task in tasks.items():
            task = {"command": task} if isinstance(task, str) else task
            if not isinstance(task, dict) or not isinstance(script := task.get("command", ""), str):
                folder.diagnostics.append(f"{file}: the task {name!r} is neither a string nor an object")
                continue
            argv = ["deno", "task", name]
            needs = task["dependencies"] if isinstance(task.get("dependencies"), list) else []
            globs = [each for each in map(str, (name, *needs)) if "*" in each]
            found = recipe("deno", name, argv, str(task.get("description") or script), file)
            yield DeclaredRecipe(
                found._replace(dependsOn=tuple(map(str, needs))),
                script,
                partial(_bind, argv, script),
                also_runs=tuple(other for glob in globs for other in fnmatch.filter(tasks, glob)),
            )
        return


def _bind(argv: list[str], script: str, arguments: Sequence[str]) -> RecipeCall:
    arguments = arguments[1:] if arguments and arguments[0] == "--" else arguments  # a habit from npm
    if argv[0] != "npm":  # deno and older releases of pnpm only put double quotes around each
        for argument in arguments:
            check = inert if argv[0] == "bun" else inert_in_double_quotes
            check(argument, f"{argv[0]} adds it to a shell command")
    separator = ["--"] if argv[0] == "npm" and arguments else []
    return RecipeCall([*argv, *separator, *arguments], appended(script, arguments))


def _runner(package: dict[str, Any], folder: Folder) -> str:
    if folder.settings.runner != "auto":
        return folder.settings.runner
    if declared := package.get("packageManager"):
        if (name := re.split("[@/]", str(declared))[0]) in RUNNERS:
            return name
        folder.diagnostics.append(f"package.json: the packageManager {declared!r} is not known")
    for lockfile in folder.settings.lockfiles:
        if lockfile not in _LOCKFILES:
            folder.diagnostics.append(f"lockfilePriority: {lockfile!r} is not a known lockfile")
        elif folder.has(lockfile):
            return _LOCKFILES[lockfile]
    return "npm"


def _without_comments(text: str) -> str:
    """Removes comments and trailing commas from JSONC. Lines keep their numbers."""
    text = re.sub(
        rf"(?s){_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", lambda m: m[1] or "\n" * m[0].count("\n"), text
    )
    return re.sub(rf"{_STRING}|,(?=\s*[]}}])", lambda m: m[1] or " ", text) if text.strip() else "{}"


def _object(text: str, file: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise InputError(f"{file} does not hold an object")
    return value


def _entries(document: dict[str, Any], key: str, file: str, folder: Folder) -> dict[str, Any]:
    entries = document.get(key) or {}
    if not isinstance(entries, dict):
        raise InputError(f"{file}: {key} is not an object")
    for name in [name for name in entries if not re.match(r"[^-]", name) or not name.isprintable()]:
        folder.diagnostics.append(f"{file}: {name!r} cannot be given as a name on a command line")
        del entries[name]
    return entries
