"""Moving a dependency with `cargo add`: to which version, and what to mind there."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from grammar.errors import CbhError
from plugin.building.execution import execute
from plugin.hooks import hooks_for
from plugin.operation import Context
from plugin.runner.cargo import CargoResult
from plugin.runner.guard import Command, RefusedError
from resolver.cargo import BuildOptions, Hooks, Workspace
from resolver.cargo.packages import DirectDependency
from resolver.cargo.semver import are_compatible, parse_version


def _with_versions(command: Command, context: Context) -> Command:
    """For `NAME@latest`. Without a version, Cargo leaves a dependency at the one that it has."""
    if not any(spec.endswith("@latest") for spec in command.operands):
        return command
    if command.has("--registry", "--git", "--path"):
        raise RefusedError("`@latest` is for the public registry or its mirror. Give the version instead.")
    options = BuildOptions(offline=command.has("--offline", "--frozen"), read_only=context.read_only)
    packages = Workspace.around(context.cwd, options, hooks_for(context)).packages

    def pinned(spec: str) -> str:
        if not spec.endswith("@latest"):
            return spec
        return spec.removesuffix("latest") + packages.choose(spec).version.partition("+")[0]

    return command._replace(operands=tuple(map(pinned, command.operands)))


def add(command: Command, context: Context, timeout: float) -> CargoResult:
    command = _with_versions(command, context)
    before = _direct(command, context)
    result = execute(command, context, timeout)
    lines = [*filter(None, [result.advice]), *_lost_features(result, command)]
    after = _direct(command, context) if result.ok else {}
    if result.ok and before:
        lines += _breaking(before, after)
    lines += _tombstones(
        [f"{key[1]}@{new}" for key, new in after.items() if before.get(key) != new], command, context
    )
    return result._replace(advice="\n".join(lines) or None)


def _direct(command: Command, context: Context) -> dict[tuple[DirectDependency, str], str]:
    """The version of each dependency that a member names, as far as the disk tells."""
    manifest = next((option.value for option in command.only("--manifest-path")), None)
    start = os.path.normpath(os.path.join(context.cwd, manifest or ""))
    try:
        workspace = Workspace.around(start, BuildOptions(offline=True, read_only=context.read_only), Hooks())
        packages = workspace.packages.all() if workspace.members else []
    except CbhError:  # Cargo will say what is wrong
        return {}
    return {(use, one.id.name): one.id.version for one in packages if one.id.is_known for use in one.uses}


def _lost_features(result: CargoResult, command: Command) -> Iterator[str]:
    """Cargo does not say that the feature which it rejects is the manifest's, and not the caller's."""
    lost = re.search(r"unrecognized features? for crate (\S+): (.+)", result.stderr)
    asked = re.split(r"[\s,/]+", " ".join(option.value or "" for option in command.only("-F", "--features")))
    if lost and (kept := [f"`{name}`" for name in lost[2].split(", ") if name not in asked]):
        yield f"Cargo.toml turns on {', '.join(kept)} for {lost[1]}. Take that out, then add it again."


def _breaking(
    before: dict[tuple[DirectDependency, str], str], after: dict[tuple[DirectDependency, str], str]
) -> Iterator[str]:
    """Warns of a breaking upgrade, since the compiler cannot find a change of behaviour."""
    moved = {
        f"{key[1]} from {old}": None
        for key, old in before.items()
        if not are_compatible(old, new := after.get(key, old)) and parse_version(old) < parse_version(new)
    }
    if moved:
        yield (
            f"This upgrade may break code that still compiles: {', '.join(moved)}. "
            "Reading a crate with the view `breaking` lists what its changelog says of that, if it ships one."
        )


def _tombstones(specs: list[str], command: Command, context: Context) -> Iterator[str]:
    """Cargo adds one like any other release."""
    if not specs:
        return
    from resolver.api.library import Library
    from resolver.api.prose.crate_facts import tombstone_in

    manifest = next((option.value for option in command.only("--manifest-path")), None)
    start = os.path.normpath(os.path.join(context.cwd, manifest or ""))
    options = BuildOptions(offline=command.has("--offline", "--frozen"), read_only=context.read_only)
    with suppress(CbhError):
        library = Library(Workspace.around(start, options, hooks_for(context)))
        for package in library.packages:
            if f"{package.name}@{package.version}" in specs and (said := tombstone_in(library, package)):
                yield f"{said}."
