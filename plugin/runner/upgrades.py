"""Moving a dependency with `cargo add`: to which version, and what to mind there."""

import re
from collections.abc import Iterator

from plugin.hooks import hooks_for
from plugin.operation import Context
from plugin.runner.cargo import CargoResult
from plugin.runner.guard import Command, RefusedError
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.semver import are_compatible, parse_version


def with_versions(command: Command, context: Context) -> Command:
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


def with_advice(result: CargoResult, command: Command) -> CargoResult:
    lines = [*filter(None, [result.advice]), *_lost_features(result, command), *_breaking(result, command)]
    return result._replace(advice="\n".join(lines) or None)


def _lost_features(result: CargoResult, command: Command) -> Iterator[str]:
    """Cargo does not say that the feature which it rejects is the manifest's, and not the caller's."""
    lost = re.search(r"unrecognized features? for crate (\S+): (.+)", result.stderr)
    asked = re.split(r"[\s,/]+", " ".join(option.value or "" for option in command.only("-F", "--features")))
    if lost and (kept := [f"`{name}`" for name in lost[2].split(", ") if name not in asked]):
        yield f"Cargo.toml turns on {', '.join(kept)} for {lost[1]}. Take that out, then add it again."


def _breaking(result: CargoResult, command: Command) -> Iterator[str]:
    """The compiler does not find a change of behaviour, such as a route's new syntax."""
    named = {spec.partition("@")[0] for spec in command.operands}
    moved = [
        f"{name} from {old}"
        for name, old, new in re.findall(r"(?m)^ +Updating (\S+) v(\S+) -> v(\S+)", result.stderr)
        if name in named and not are_compatible(old, new) and parse_version(old) < parse_version(new)
    ]
    if moved:
        yield (
            f"This upgrade may break code that still compiles: {', '.join(moved)}. "
            "Reading a crate with the view `breaking` lists what its changelog says of that."
        )
