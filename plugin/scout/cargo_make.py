"""cargo-make's tasks, from Makefile.toml and the files that it extends."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from grammar.errors import InputError
from plugin.runner import flags
from plugin.runner.path_search import find_program
from plugin.runner.toolchain import COMPONENTS
from plugin.scout import cargo_aliases
from plugin.scout.quoting import inert
from plugin.scout.recipe import DeclaredRecipe, Folder, RecipeCall, marked, recipe, relative, strings, table
from resolver.cache_files import cargo_home
from resolver.filesystem import Table

_SYSTEM = {"win32": "windows", "darwin": "mac"}.get(sys.platform, "linux")
_HOOKS = {"init_task": "init", "end_task": "end", "on_error_task": None}  # run around every task
_VARIABLE = r"\$\{(\w+)\}"
# Of the tasks that come with cargo-make, those that neither install a crate nor send anything anywhere.
_HARMLESS = (
    r"(pre|post)-(?!publish).*|init|end|empty|clean|docs|format|build(-release|-verbose)?"
    r"|(test|check|bench|clippy|examples|print|verify)(-[\w-]+)?"
)


class _Makefile:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.tasks: dict[str, Table] = {}
        self.sources: dict[str, str] = {}
        self.env: Table = {}
        self.config: Table = dict(_HOOKS)

    def read(self, file: str, reading: tuple[str, ...] = ()) -> None:
        if file in reading:
            raise InputError(f"{file} extends itself")
        document = self.folder.toml(file)
        for other in _each(document.get("extend")):
            for path in (relative(name, file) for name in _names(other, "path")):
                if self.folder.has(path):
                    self.read(path, (*reading, file))
                elif not (isinstance(other, dict) and other.get("optional")):
                    self.folder.diagnostics.append(f"{file}: {path} does not exist")
        self.env |= table(document, "env")
        self.config |= table(document, "config")
        for name in (declared := table(document, "tasks")):
            self.tasks[name] = _merged(self.tasks.get(name, {}), table(declared, name))
            self.sources[name] = file

    def task(self, name: str, seen: tuple[str, ...] = ()) -> Table:
        """As it runs on this system. `built_in` names the task of cargo-make's own that it is made from."""
        if name in seen:
            raise InputError(f"{self.sources[name]}: the task {name} is made from itself")
        if (own := self.tasks.get(name)) is None:
            return {"built_in": name}
        if alias := own.get(f"{_SYSTEM}_alias", own.get("alias")):
            return self.task(str(alias), (*seen, name))
        if override := table(own, _SYSTEM):
            own = _merged(own, override) | {"clear": own.get("clear"), "description": own.get("description")}
        return _merged(self.task(str(own["extend"]), (*seen, name)), own) if "extend" in own else own


def collect(folder: Folder) -> Iterator[DeclaredRecipe]:
    makefile = _Makefile(folder)
    makefile.read("Makefile.toml")
    if not makefile.tasks:
        return
    hooks = [name for key in _HOOKS for name in strings(makefile.config[key]) if name in makefile.tasks]
    known = {*flags.BUILT_IN, *flags.ABBREVIATIONS, *(a.recipe.name for a in cargo_aliases.collect(folder))}
    for name, source in makefile.sources.items():
        task = makefile.task(name)
        script = _script(task)
        filled = _filled(script, makefile.env | table(task, "env"))
        needs = _names(task.get("dependencies"))
        also = [*_names(task.get("run_task")), *_names(task.get("run_task"), "cleanup_task"), *hooks]
        built_in = [*(each for each in (*needs, *also) if each not in makefile.tasks), task.get("built_in")]
        also += [step for flow in built_in for step in _steps(flow or "") if step in makefile.tasks]
        withheld = _unchecked(built_in)
        if not makefile.config.get("disable_install") and _installs(task, filled, known, folder):
            withheld = "it installs a program first"
        found = recipe(
            "cargo-make", name, ["cargo", "make", name], str(task.get("description") or ""), source
        )
        yield DeclaredRecipe(
            found._replace(
                dependsOn=tuple(needs),
                variables=tuple(dict.fromkeys(re.findall(_VARIABLE, script))),
                withheld=withheld,
            ),
            "\n".join([filled, *strings(task.get("condition_script"))]),
            partial(_bind, makefile, name),
            not (task.get("private") or task.get("disabled") or name.startswith("-")),
            tuple(also),
        )


def _merged(base: Table, task: Table) -> Table:
    if task.get("clear"):
        return task
    sections = table(task, "script") and table(base, "script") | task["script"]  # pre, main and post
    return base | task | ({"script": sections} if sections else {})


def _script(task: Table) -> str:
    script = task.get("script")
    if isinstance(script, dict) and "file" in script:
        return shlex.join(["sh", str(script["file"]), "${@}"])
    if script or not ("command" in task or "args" in task):
        return "\n".join(strings(script))
    # Arguments alone replace those of a built-in task, and nearly all of these run Cargo.
    return shlex.join([str(task.get("command", "cargo")), *strings(task.get("args"))])


def _filled(script: str, env: Table) -> str:
    for _ in range(3):  # a value may name other variables
        script = re.sub(_VARIABLE, lambda m: v if isinstance(v := env.get(m[1]), str) else m[0], script)
        script = script[:1_000_000]
    return script


def _steps(flow: str) -> list[str]:
    """What a built-in such as `test-flow` runs, where a project may put tasks of its own."""
    found = re.fullmatch(r"(.+?)(-ci|-conditioned)?-flow", flow)
    return [prefix + found[1] for prefix in ("pre-", "", "post-")] if found else []


def _unchecked(built_in: list[Any]) -> str | None:
    names = (name for name in built_in if name and not re.fullmatch(_HARMLESS, name))
    return next(
        (f"it runs cargo-make's own task {name}, which may install or upload" for name in names), None
    )


def _installs(task: Table, script: str, subcommands: set[str], folder: Folder) -> bool:
    """A component from rustup does not count. Unasked, cargo-make installs a Cargo plugin that is missing."""
    crate = task.get("install_crate", True)
    if crate is False or (isinstance(crate, dict) and "rustup_component_name" in crate):
        return False
    if crate is not True or task.get("install_script"):
        return True
    plugin = None if task.get("script") else re.match(r"cargo '?(\w[\w-]*)", script)
    if plugin and plugin[1] not in subcommands:
        return _is_missing(f"cargo-{plugin[1]}", folder)
    is_rust = task.get("script_runner") == "@rust" or script.lstrip().startswith("#!@rust")
    return is_rust and _is_missing("rust-script", folder)


def _is_missing(program: str, folder: Folder) -> bool:
    programs = os.path.join(cargo_home(), "bin")
    folder.inputs.names(programs)  # so that installing it leads to a new scan
    return program not in COMPONENTS and not find_program(program, programs)


def _bind(makefile: _Makefile, name: str, arguments: Sequence[str]) -> RecipeCall:
    text = " ".join(marked(inert(argument, "cargo-make pastes it into a script")) for argument in arguments)
    scripts, reached = [], [name]
    for each in reached:  # every task on the way gets the same arguments
        task = makefile.task(each)
        scripts.append(_filled(_script(task), makefile.env | table(task, "env")))
        inner = _names(task.get("dependencies")) + _names(task.get("run_task"))
        reached += [other for other in dict.fromkeys(inner) if other not in reached]
    pasted = re.sub(r"""['"]?\$\{?(@|\*|\d|CARGO_MAKE_TASK_ARGS)\}?['"]?""", text, "\n".join(scripts))
    return RecipeCall(["cargo", "make", "--disable-check-for-updates", name, *arguments], pasted)


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(value: Any, key: str = "name") -> list[str]:
    """Of a reference, or a list of them, each a string or a table with `key`."""
    return strings([member.get(key) if isinstance(member, dict) else member for member in _each(value)])
