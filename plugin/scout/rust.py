"""Cargo's aliases, and cargo-make's tasks."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from grammar.errors import InputError
from plugin.runner import flags
from plugin.runner.guard import guard
from plugin.scout.quoting import inert
from plugin.scout.recipe import Call, Declared, Folder, appended, marked, recipe, relative
from resolver.cargo.inputs import Table, parse_toml

# Cargo ignores an alias with the name of a built-in command.
_BUILT_IN = {*flags.SUBCOMMANDS, *flags.OUTWARD, "rustc", "rustdoc", "vendor", "package"} - {"fmt", "clippy"}
_SYSTEM = {"win32": "windows", "darwin": "mac"}.get(sys.platform, "linux")


def collect_aliases(folder: Folder) -> Iterator[Declared]:
    if not (file := next(filter(folder.has, (".cargo/config", ".cargo/config.toml")), None)):
        return
    aliases = {}
    for name, value in _table(_document(folder, file), "alias").items():
        words = value.split() if isinstance(value, str) else _strings(value)
        if not words or not re.fullmatch(r"\w[\w:.-]*", name) or name.endswith(".rs"):
            folder.diagnostics.append(f"{file}: the alias {name!r} cannot be run")
        elif name not in _BUILT_IN:
            aliases[name] = words
    for name, words in aliases.items():
        expansion, followed = words, {name}
        while (first := expansion[0]) in aliases and first not in followed:
            followed.add(first)
            expansion = [*aliases[first], *expansion[1:]]
        found = recipe("cargo", name, ["cargo", name], shlex.join(["cargo", *words]), file)
        yield Declared(
            found, shlex.join(["cargo", *expansion]), partial(_bind_alias, folder, name, expansion)
        )


def _bind_alias(folder: Folder, name: str, expansion: list[str], arguments: Sequence[str]) -> Call:
    """The alias is the project's own, but what a caller adds to it meets the guard."""
    if flags.ABBREVIATIONS.get(expansion[0], expansion[0]) in flags.SUBCOMMANDS:
        guard([expansion[0], *["--"] * ("--" in expansion), *arguments], folder.root)
    return Call(["cargo", name, *arguments], appended(shlex.join(["cargo", *expansion]), arguments))


def collect_tasks(folder: Folder) -> Iterator[Declared]:
    tasks: dict[str, tuple[str, Table]] = {}
    _read_tasks(folder, "Makefile.toml", tasks, ())
    for name, (source, own) in tasks.items():
        task = {**tasks.get(str(own.get("extend")), ("", {}))[1], **own, **_table(own, _SYSTEM)}
        script = "\n".join(_strings(task.get("script")))
        if "command" in task:
            script = shlex.join([str(task["command"]), *_strings(task.get("args"))])
        argv = ["cargo", "make", name]
        found = recipe("cargo-make", name, argv, str(task.get("description", "")), source)
        installs = any(task.get(key) for key in ("install_crate", "install_script"))
        yield Declared(
            found._replace(
                dependsOn=tuple(_names(task.get("dependencies"))),
                variables=tuple(dict.fromkeys(re.findall(r"\$\{(\w+)\}", script))),
                withheld="it installs a program first" if installs else None,
            ),
            script,
            partial(_bind_task, argv, script),
            not (task.get("private") or task.get("disabled") or name.startswith("-")),
            tuple(
                name for key in ("run_task", "alias", f"{_SYSTEM}_alias") for name in _names(task.get(key))
            ),
        )


def _read_tasks(
    folder: Folder, file: str, tasks: dict[str, tuple[str, Table]], reading: tuple[str, ...]
) -> None:
    if file in reading:
        raise InputError(f"{file} extends itself")
    document = _document(folder, file)
    for other in _names(document.get("extend"), "path"):
        _read_tasks(folder, relative(other, file), tasks, (*reading, file))
    for name in (declared := _table(document, "tasks")):
        task = _table(declared, name)
        inherited = {} if task.get("clear") else tasks.get(name, ("", {}))[1]
        tasks[name] = (file, inherited | task)


def _bind_task(argv: list[str], script: str, arguments: Sequence[str]) -> Call:
    text = " ".join(marked(inert(argument, "cargo-make pastes it into a script")) for argument in arguments)
    pasted = re.sub(r"'\$\{@\}'|\$\{?(@|\d|CARGO_MAKE_TASK_ARGS)\}?", text, script)
    return Call([*argv, *arguments], pasted)


def _document(folder: Folder, file: str) -> Table:
    return parse_toml((folder.read(file) or "").encode(), file)


def _table(table: Table, key: str) -> Table:
    value = table.get(key)
    return value if isinstance(value, dict) else {}


def _strings(value: Any) -> list[str]:
    """Every string in a value that may be one, a list or a table."""
    if isinstance(value, (list, dict)):
        members = value.values() if isinstance(value, dict) else value
        return [text for member in members for text in _strings(member)]
    return [value] if isinstance(value, str) else []


def _names(value: Any, key: str = "name") -> list[str]:
    """Of a reference, or a list of them, each a string or a table with `key`."""
    members = value if isinstance(value, list) else [value]
    return _strings([member.get(key) if isinstance(member, dict) else member for member in members])
